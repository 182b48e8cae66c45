module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("pred") {dtype = i1, shape = #tf_type.shape<*>} : () -> (tensor<*xi1>)
    %Switch:2, %ctl_2 = Switch(%Placeholder, %Placeholder_0) name("switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %Neg, %ctl_3 = Neg(%Switch#0) name("if_false") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Square, %ctl_4 = Square(%Switch#1) name("if_true") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Merge:2, %ctl_5 = Merge(%Neg, %Square) name("merge") {N = 2 : i64, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %Identity, %ctl_6 = Identity(%Merge#1) name("which") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
