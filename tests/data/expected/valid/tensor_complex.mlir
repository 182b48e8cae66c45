module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("unit") {dtype = complex<f32>, value = dense<(0.000000e+00,1.000000e+00)> : tensor<complex<f32>>} : () -> (tensor<*xcomplex<f32>>)
    %Const_0, %ctl_1 = Const name("splat") {dtype = complex<f32>, value = dense<(1.500000e+00,-1.500000e+00)> : tensor<2x2xcomplex<f32>>} : () -> (tensor<*xcomplex<f32>>)
    %Const_2, %ctl_3 = Const name("specials") {dtype = complex<f32>, value = dense<[(0x7FC00000,-0.000000e+00), (0x7F800000,0.333333343)]> : tensor<2xcomplex<f32>>} : () -> (tensor<*xcomplex<f32>>)
    %Const_4, %ctl_5 = Const name("wide") {dtype = complex<f64>, value = dense<[(1.000000e-01,2.000000e-01), (1.000000e+300,-3.000000e+00)]> : tensor<2xcomplex<f64>>} : () -> (tensor<*xcomplex<f64>>)
  }
}
