module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("pred") {dtype = i1, shape = #tf_type.shape<*>} : () -> (tensor<*xi1>)
    %ctl_0 = NoOp name("gate")
    %Placeholder_1, %ctl_2 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %outs, %ctl_3 = If(%Placeholder, %Placeholder_1) [%ctl_0] name("choice") {Tcond = i1, Tin = [f32], Tout = [f32], _lower_using_switch_merge = true, else_branch = #tf_type.func<@same, {}>, output_shapes = [#tf_type.shape<>], then_branch = #tf_type.func<@negate, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
    %outs_4, %ctl_5 = StatelessIf(%Placeholder, %outs) name("stateless_choice") {Tcond = i1, Tin = [f32], Tout = [f32], else_branch = #tf_type.func<@same, {}>, output_shapes = [], then_branch = #tf_type.func<@same, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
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
}
