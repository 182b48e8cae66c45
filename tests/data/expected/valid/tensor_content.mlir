module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("f32") {dtype = f32, value = dense<[1.500000e+00, -2.000000e+00]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("f64") {dtype = f64, value = dense<1.000000e-01> : tensor<1xf64>} : () -> (tensor<*xf64>)
    %Const_2, %ctl_3 = Const name("f16") {dtype = f16, value = dense<[1.000000e+00, -5.000000e-01]> : tensor<2xf16>} : () -> (tensor<*xf16>)
    %Const_4, %ctl_5 = Const name("bf16") {dtype = bf16, value = dense<[1.000000e+00, 3.140630e+00]> : tensor<2xbf16>} : () -> (tensor<*xbf16>)
    %Const_6, %ctl_7 = Const name("i8") {dtype = i8, value = dense<[[-128, -1], [0, 127]]> : tensor<2x2xi8>} : () -> (tensor<*xi8>)
    %Const_8, %ctl_9 = Const name("u16") {dtype = ui16, value = dense<[1, 65535]> : tensor<2xui16>} : () -> (tensor<*xui16>)
    %Const_10, %ctl_11 = Const name("i32") {dtype = i32, value = dense<[-2, 258]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %Const_12, %ctl_13 = Const name("i64") {dtype = i64, value = dense<-3> : tensor<1xi64>} : () -> (tensor<*xi64>)
    %Const_14, %ctl_15 = Const name("c64") {dtype = complex<f32>, value = dense<(1.000000e+00,-1.000000e+00)> : tensor<1xcomplex<f32>>} : () -> (tensor<*xcomplex<f32>>)
    %Const_16, %ctl_17 = Const name("flags") {dtype = i1, value = dense<[true, false, true]> : tensor<3xi1>} : () -> (tensor<*xi1>)
    %Const_18, %ctl_19 = Const name("words") {dtype = !tf_type.string, value = dense<["hi", "", "you"]> : tensor<3x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
  }
}
