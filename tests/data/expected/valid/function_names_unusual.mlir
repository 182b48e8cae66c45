module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %_9lives, %ctl_0 = 9lives(%Placeholder) name("a") : (tensor<*xf32>) -> (tensor<*xf32>)
    %odd2Fname, %ctl_1 = odd/name(%_9lives) name("b") : (tensor<*xf32>) -> (tensor<*xf32>)
    %with-dash, %ctl_2 = with-dash(%odd2Fname) name("c") : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @"9lives"(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
  tfg.func @"odd/name"(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
  tfg.func @"with-dash"(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
}
