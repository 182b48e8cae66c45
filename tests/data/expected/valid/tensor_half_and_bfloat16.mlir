module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("half") {dtype = f16, value = dense<[1.000000e+00, 3.332520e-01, 9.997550e-02, 6.550400e+04, 5.960460e-08, -0.000000e+00]> : tensor<6xf16>} : () -> (tensor<*xf16>)
    %Const_0, %ctl_1 = Const name("half_specials") {dtype = f16, value = dense<[0x7C00, 0xFC00, 0x7E00]> : tensor<3xf16>} : () -> (tensor<*xf16>)
    %Const_2, %ctl_3 = Const name("bfloat16") {dtype = bf16, value = dense<[1.000000e+00, 3.339840e-01, 1.000980e-01, 3.389530e+38, 9.183550e-41, -0.000000e+00]> : tensor<6xbf16>} : () -> (tensor<*xbf16>)
    %Const_4, %ctl_5 = Const name("bfloat16_specials") {dtype = bf16, value = dense<[0x7F80, 0xFF80, 0x7FC0]> : tensor<3xbf16>} : () -> (tensor<*xbf16>)
    %Const_6, %ctl_7 = Const name("half_splat") {dtype = f16, value = dense<5.000000e-01> : tensor<4xf16>} : () -> (tensor<*xf16>)
  }
}
