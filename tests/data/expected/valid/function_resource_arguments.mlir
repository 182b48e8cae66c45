module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func @read(%weights: tensor<*x!tf_type.resource> {tfg.handle_data = [tensor<3x4xf32>], tfg.name = "weights"}, 
                 %queue: tensor<*x!tf_type.resource> {tfg.handle_data = [tensor<i32>, tensor<*x!tf_type.string>], tfg.name = "queue"})
       -> (tensor<*xf32> {tfg.name = "value"}, 
           tensor<*x!tf_type.resource> {tfg.handle_data = [tensor<0xf32>], tfg.name = "same"})
   attributes {is_stateful, resource_arg_unique_ids_keys = dense<1> : tensor<1xi32>, resource_arg_unique_ids_values = dense<5> : tensor<1xi32>} {
    %ReadVariableOp, %ctl = ReadVariableOp(%weights) name("load") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    return(%ReadVariableOp, %weights) : tensor<*xf32>, tensor<*x!tf_type.resource>
  }
}
