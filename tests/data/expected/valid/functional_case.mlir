module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("index") {dtype = i32, shape = #tf_type.shape<*>} : () -> (tensor<*xi32>)
    %Placeholder_0, %ctl_1 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %outs, %ctl_2 = Case(%Placeholder, %Placeholder_0) name("choice") {Tin = [f32], Tout = [f32], branches = [#tf_type.func<@negate, {}>, #tf_type.func<@same, {}>, #tf_type.func<@negate, {}>], output_shapes = []} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
    %ctl_3 = StatelessCase(%Placeholder) [%ctl_2] name("bare") {Tin = [], Tout = [], branches = [#tf_type.func<@nothing, {}>], output_shapes = []} : tensor<*xi32>
  }
  tfg.func @negate(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %Neg, %ctl = Neg(%x) name("op") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%Neg) : tensor<*xf32>
  }
  tfg.func @same(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    return(%x) : tensor<*xf32>
  }
  tfg.func @nothing()
   {
    return
  }
}
