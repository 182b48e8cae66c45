module {
  tfg.graph #tf_type.version<producer = 12, min_consumer = 0> {
    %Const, %ctl = Const name("w") {dtype = f32, value = dense<[5.000000e-01, 1.500000e+00]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %IdentityN:2, %ctl_0 = IdentityN(%Const, %Const) name("both") {T = [f32, f32], _output_shapes = [#tf_type.shape<2>, #tf_type.shape<2>]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  }
}
