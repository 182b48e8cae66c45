module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %MatMul, %ctl_0 = MatMul(%Placeholder, %Placeholder) name("product") {T = f32, grad_a = false, grad_b = false, transpose_a = false, transpose_b = false} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %MatMul_1, %ctl_2 = MatMul(%Placeholder, %Placeholder) name("spelled") {T = f32, grad_a = false, grad_b = false, transpose_a = false, transpose_b = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Conv2D, %ctl_3 = Conv2D(%Placeholder, %Placeholder) name("conv") {T = f32, data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], padding = "SAME", strides = [1, 1, 1, 1], use_cudnn_on_gpu = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %LeakyRelu, %ctl_4 = LeakyRelu(%Placeholder) name("leaky") {T = f32, alpha = 2.000000e-01 : f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Shape, %ctl_5 = Shape(%Placeholder) name("extent") {T = f32, _mlir_fulltype = #tf_type.full_type<product<shape_tensor<int32>>>, out_type = i32} : (tensor<*xf32>) -> (tensor<*xi32>)
  }
}
