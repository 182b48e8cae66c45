module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("empty_vector") {dtype = i32, value = dense<> : tensor<0xi32>} : () -> (tensor<*xi32>)
    %Const_0, %ctl_1 = Const name("empty_rows") {dtype = f32, value = dense<> : tensor<0x3xf32>} : () -> (tensor<*xf32>)
    %Const_2, %ctl_3 = Const name("empty_columns") {dtype = f32, value = dense<> : tensor<3x0xf32>} : () -> (tensor<*xf32>)
    %Const_4, %ctl_5 = Const name("empty_strings") {dtype = !tf_type.string, value = dense<> : tensor<0x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_6, %ctl_7 = Const name("empty_with_value") {dtype = i32, value = dense<> : tensor<0xi32>} : () -> (tensor<*xi32>)
    %Const_8, %ctl_9 = Const name("scalar") {dtype = f64, value = dense<2.000000e+00> : tensor<f64>} : () -> (tensor<*xf64>)
    %Const_10, %ctl_11 = Const name("scalar_default") {dtype = i1, value = dense<false> : tensor<i1>} : () -> (tensor<*xi1>)
    %Const_12, %ctl_13 = Const name("shapeless") {dtype = i32, value = dense<6> : tensor<i32>} : () -> (tensor<*xi32>)
    %Const_14, %ctl_15 = Const name("rank_four") {dtype = i32, value = dense<[[[[1, 2]], [[3, 4]]]]> : tensor<1x2x1x2xi32>} : () -> (tensor<*xi32>)
  }
}
