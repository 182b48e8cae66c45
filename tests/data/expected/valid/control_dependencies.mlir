module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("start")
    %Placeholder, %ctl_0 = Placeholder name("ok") {dtype = i1, shape = #tf_type.shape<*>} : () -> (tensor<*xi1>)
    %Const, %ctl_1 = Const [%ctl] name("gated") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %ctl_2 = Assert(%Placeholder, %Const) [%ctl] name("check") {T = [i32], summarize = 3 : i64} : tensor<*xi1>, tensor<*xi32>
    %Identity, %ctl_3 = Identity(%Const) [%ctl_2, %ctl_2, %ctl_1] name("twice") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %ctl_4 = NoOp [%ctl_3, %ctl_2, %ctl] name("done")
  }
}
