module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("ones") {dtype = f32, value = dense<1.000000e+00> : tensor<100000x100000xf32>} : () -> (tensor<*xf32>)
  }
}
