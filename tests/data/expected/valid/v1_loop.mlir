module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %Enter, %ctl_0 = Enter(%Const) name("enter") {T = i32, frame_name = "count", is_constant = false, parallel_iterations = 10 : i64} : (tensor<*xi32>) -> (tensor<*xi32>)
    %Merge:2, %ctl_1 = Merge(%Enter, %NextIteration) name("merge") {N = 2 : i64, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
    %Const_2, %ctl_3 = Const [%ctl_1] name("limit") {dtype = i32, value = dense<10> : tensor<i32>} : () -> (tensor<*xi32>)
    %Less, %ctl_4 = Less(%Merge#0, %Const_2) name("less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    %LoopCond, %ctl_5 = LoopCond(%Less) name("cond") : (tensor<*xi1>) -> (tensor<*xi1>)
    %Switch:2, %ctl_6 = Switch(%Merge#0, %LoopCond) name("switch") {T = i32} : (tensor<*xi32>, tensor<*xi1>) -> (tensor<*xi32>, tensor<*xi32>)
    %Identity, %ctl_7 = Identity(%Switch#1) name("body") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %Const_8, %ctl_9 = Const [%ctl_7] name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %AddV2, %ctl_10 = AddV2(%Identity, %Const_8) name("add") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %NextIteration, %ctl_11 = NextIteration(%AddV2) name("next") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %Exit, %ctl_12 = Exit(%Switch#0) name("exit") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
