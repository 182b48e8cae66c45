module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("twin") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("twin") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %Identity, %ctl_2 = Identity(%Const_0) name("out") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
}
