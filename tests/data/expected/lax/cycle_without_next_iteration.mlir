module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Neg, %ctl = Neg(%Neg_0) name("chicken") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Neg_0, %ctl_1 = Neg(%Neg) name("egg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
