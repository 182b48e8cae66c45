module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %AddV2, %ctl = AddV2(%Unpack#1, %Unpack#0) [%ctl_1] name("total") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Unpack:2, %ctl_0 = Unpack(%Placeholder) name("halves") {T = f32, axis = 0 : i64, num = 2 : i64} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    %ctl_1 = NoOp [%ctl_2] name("ready")
    %Placeholder, %ctl_2 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
  }
}
