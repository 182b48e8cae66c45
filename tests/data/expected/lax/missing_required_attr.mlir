module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<1x1x1x1xf32>} : () -> (tensor<*xf32>)
    %Conv2D, %ctl_0 = Conv2D(%Const, %Const) name("out") {T = f32, data_format = "NHWC", dilations = [1, 1, 1, 1], explicit_paddings = [], strides = [1, 1, 1, 1], use_cudnn_on_gpu = true} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
