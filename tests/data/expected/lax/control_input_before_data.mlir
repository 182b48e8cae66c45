module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %ctl_0 = NoOp name("gate")
    %Neg, %ctl_1 = Neg(%Const) [%ctl_0] name("misordered") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
