module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("a") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("b") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_0_2, %ctl_3 = Placeholder_0(%Placeholder) name("c") : (tensor<*xf32>) -> (tensor<*xf32>)
    %ctl_4, %ctl_5 = ctl(%Placeholder_0_2) name("d") : (tensor<*xf32>) -> (tensor<*xf32>)
    %dotted.name, %ctl_6 = tfg.dotted.name(%ctl_4) name("e") : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @Placeholder_0(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
  tfg.func @ctl(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
  tfg.func @dotted.name(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
  tfg.func @clash(%ctl: tensor<*xf32> {tfg.name = "ctl"}, 
                  %Neg: tensor<*xf32> {tfg.name = "Neg"}, 
                  %Neg_0: tensor<*xf32> {tfg.name = "Neg_0"}, 
                  %a_b: tensor<*xf32> {tfg.name = "a b"}, 
                  %a_b_0: tensor<*xf32> {tfg.name = "a_b"}, 
                  %_7: tensor<*xf32> {tfg.name = "7"}, 
                  %x2Fy: tensor<*xf32> {tfg.name = "x/y"}, 
                  %arg1: tensor<*xf32> {tfg.name = "arg1"})
       -> (tensor<*xf32> {tfg.name = "out"})
   {
    %Neg_2, %ctl_3 = Neg(%Neg) name("n1") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Neg_4, %ctl_5 = Neg(%Neg_0) [%ctl.ctl, %_7.ctl] name("n2") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%Neg_4) : tensor<*xf32>
  }
}
