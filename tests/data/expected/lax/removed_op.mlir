module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<1.000000e+00> : tensor<1x1xf32>} : () -> (tensor<*xf32>)
    %BatchMatrixInverse, %ctl_0 = BatchMatrixInverse(%Const) name("out") {T = f32, adjoint = false} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
