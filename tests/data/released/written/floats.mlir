module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("specials") {dtype = f32, value = dense<[0x7FC00000, 0x7F800000, 0xFF800000, -0.000000e+00, 1.401300e-45]> : tensor<5xf32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("nan_payloads") {dtype = f32, value = dense<[0x7FC00001, 0xFFC00000, 0x7F800001]> : tensor<3xf32>} : () -> (tensor<*xf32>)
    %Const_2, %ctl_3 = Const name("long_forms") {dtype = f32, value = dense<[0.333333343, 0x4B800000, 3.40282347E+38, 1234.56775]> : tensor<4xf32>} : () -> (tensor<*xf32>)
    %Const_4, %ctl_5 = Const name("nan_splat") {dtype = f32, value = dense<0x7FC00000> : tensor<3xf32>} : () -> (tensor<*xf32>)
    %Const_6, %ctl_7 = Const name("double_specials") {dtype = f64, value = dense<[0x7FF8000000000000, 0xFFF0000000000000, -0.000000e+00, 4.940660e-324, 1.7976931348623157E+308]> : tensor<5xf64>} : () -> (tensor<*xf64>)
    %Const_8, %ctl_9 = Const name("double_long_forms") {dtype = f64, value = dense<[1.000000e-01, 0.30000000000000004, 0x419D6F3454000000, 1.000000e+100, 9.9999999999999991E+22]> : tensor<5xf64>} : () -> (tensor<*xf64>)
    %Const_10, %ctl_11 = Const name("double_pi") {dtype = f64, value = dense<3.1415926535897931> : tensor<f64>} : () -> (tensor<*xf64>)
  }
}
