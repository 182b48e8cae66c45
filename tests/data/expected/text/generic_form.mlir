module {
  tfg.graph #tf_type.version<producer = 5, min_consumer = 1> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %same, %ctl_0 = same(%Placeholder) [%ctl] device("/device:CPU:0") name("y") : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @same(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %ctl = NoOp [%x.ctl] name("tick")
    return(%x) [%ctl {tfg.name = "tick"}] : tensor<*xf32>
  }
}
