module {
  tfg.graph #tf_type.version<producer = 27, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x // not a comment") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
    %Neg, %ctl_0 = Neg(%Placeholder) [%ctl] name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %ctl_1 = NoOp name("z")
  }
}
