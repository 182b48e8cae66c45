module {
  tfg.graph #tf_type.version<producer = 999999, min_consumer = 999999> {
    %Const, %ctl = Const name("out") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
  }
}
