module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("n") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %AddV2, %ctl_2 = AddV2(%Const, %Const_0) name("adder") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}
