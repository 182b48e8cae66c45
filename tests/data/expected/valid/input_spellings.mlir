module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %ctl_0 = NoOp name("gate")
    %Neg, %ctl_1 = Neg(%Placeholder) name("bare") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Neg_2, %ctl_3 = Neg(%Placeholder) name("indexed") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Neg_4, %ctl_5 = Neg(%Placeholder) name("padded_index") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %AddV2, %ctl_6 = AddV2(%Neg, %Neg_2) [%ctl_0, %ctl_1] name("all_forms") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
