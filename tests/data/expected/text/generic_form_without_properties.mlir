module {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %ctl_0 = If(%Placeholder) [%ctl] name("choice") {Tcond = i1, Tin = [], Tout = [], else_branch = #tf_type.func<@idle, {}>, output_shapes = [], then_branch = #tf_type.func<@idle, {}>} : tensor<*xi1>
  }
  tfg.func @idle()
   {
    return
  }
}
