module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("pred") {dtype = i1, value = dense<false> : tensor<i1>} : () -> (tensor<*xi1>)
    %outs, %ctl_2 = If(%Const_0, %Const) name("out") {Tcond = i1, Tin = [f32], Tout = [f32], else_branch = #tf_type.func<@absent, {}>, output_shapes = [], then_branch = #tf_type.func<@same, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @same(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
}
