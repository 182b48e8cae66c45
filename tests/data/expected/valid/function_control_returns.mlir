module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func @store(%handle: tensor<*x!tf_type.resource> {tfg.name = "handle"}, 
                  %value: tensor<*xf32> {tfg.name = "value"})
       -> (tensor<*xf32> {tfg.name = "echo"})
   attributes {is_stateful} {
    %ctl = AssignVariableOp(%handle, %value) name("write") {dtype = f32, validate_shape = false} : tensor<*x!tf_type.resource>, tensor<*xf32>
    %ctl_0 = NoOp [%ctl, %value.ctl] name("fence")
    return(%value) [%ctl {tfg.name = "written"}, %ctl_0 {tfg.name = "also"}] : tensor<*xf32>
  }
  tfg.func @effect_only()
   attributes {is_stateful} {
    %ctl = NoOp name("tick")
    return [%ctl {tfg.name = "tick"}]
  }
}
