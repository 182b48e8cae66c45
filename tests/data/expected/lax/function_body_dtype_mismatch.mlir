module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("n") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %mixed, %ctl_2 = mixed(%Const, %Const_0) name("out") : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
  tfg.func @mixed(%x: tensor<*xf32> {tfg.name = "x"}, 
                  %n: tensor<*xi32> {tfg.name = "n"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %AddV2, %ctl = AddV2(%x, %n) name("inner_sum") {T = f32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%AddV2) : tensor<*xf32>
  }
}
