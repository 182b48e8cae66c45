module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %Const_0, %ctl_1 = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %ctl_2 = Split(%Const, %Const_0) name("out") {T = f32, num_split = 0 : i64} : tensor<*xi32>, tensor<*xf32>
  }
}
