module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<1x1xf32>} : () -> (tensor<*xf32>)
    %MatMul, %ctl_0 = MatMul(%Const, %Const) name("out") {T = f32, grad_a = false, grad_b = false, transpose_a = "yes", transpose_b = false} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
