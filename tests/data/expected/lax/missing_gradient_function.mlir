module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %same, %ctl_0 = same(%Const) name("out") : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @same(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   attributes {gradient = @elsewhere} {
    return(%x) : tensor<*xf32>
  }
}
