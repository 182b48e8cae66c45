module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (tensor<*xf32>)
    %Const, %ctl_0 = Const name("weights") {dtype = f32, value = dense_resource<__elided__> : tensor<2x2xf32>} : () -> (tensor<*xf32>)
    %MatMul, %ctl_1 = MatMul(%Placeholder, %Const) name("dense") {T = f32, grad_a = false, grad_b = false, transpose_a = false, transpose_b = false} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Relu, %ctl_2 = Relu(%MatMul) name("relu") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Identity, %ctl_3 = Identity(%Relu) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
