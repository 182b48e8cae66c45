module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("mean") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("delta") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %AssignSub, %ctl_2 = AssignSub(%Const, %Const_0) name("update_mean") {T = f32, use_locking = false} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
