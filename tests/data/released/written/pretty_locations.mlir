module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("plain") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>) [unknown]
    %Placeholder_0, %ctl_1 = Placeholder name("blank") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>) [unknown]
    %Placeholder_2, %ctl_3 = Placeholder name("renamed") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>) "before"
    %Placeholder_4, %ctl_5 = Placeholder name("inlined") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>) "inner@layer"
    %Placeholder_6, %ctl_7 = Placeholder name("fused") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>) [#loc3, #loc4, #loc5]
    %Placeholder_8, %ctl_9 = Placeholder name("repeated") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>) "before"
    %Placeholder_10, %ctl_11 = Placeholder name("function_only") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>) [unknown]
  } [unknown]
  tfg.func @layer(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %Neg, %ctl = Neg(%x) name("inner") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>) "inner@layer"
    return(%Neg) : tensor<*xf32> [unknown]
  } [unknown]
} [unknown]
#loc = [unknown]
#loc1 = "before"
#loc2 = "inner@layer"
#loc3 = "conv@block"
#loc4 = "bias"
#loc5 = "relu"
#loc6 = [#loc3, #loc4, #loc5]
