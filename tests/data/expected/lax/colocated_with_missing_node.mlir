module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("out") {_class = ["loc:@vanished"], dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
  }
}
