module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func generic @gather_all(%xs: !tf_type.tensor {tfg.description = "terms", tfg.name = "xs", tfg.number_attr = "N", tfg.type_attr = "T"}, 
                       %extras: !tf_type.tensor {tfg.name = "extras", tfg.type_list_attr = "Textra"}, 
                       %handle: !tf_type.tensor {tfg.arg_attrs = {_user_specified_name = "h"}, tfg.handle_data = [tensor<f32>], tfg.name = "handle", tfg.type = !tf_type.resource})
       -> (!tf_type.tensor {tfg.name = "total", tfg.type_attr = "T"}, 
           !tf_type.tensor {tfg.name = "passed", tfg.type_list_attr = "Textra"}, 
           !tf_type.control {tfg.name = "summed"})
   attributes {tf._noinline = true, tfg.func_attrs = {N = {description = "how many", function_type = "int", minimum = 1 : i32}, T = {allowed_values = [f32, i32], default_value = f32, function_type = "type"}, Textra = {function_type = "list(type)", minimum = 0 : i32}}, control_output = ["summed"], description = "Adds a list.", is_stateful, resource_arg_unique_ids_keys = dense<2> : tensor<1xi32>, resource_arg_unique_ids_values = dense<0> : tensor<1xi32>} {
    %AddN, %ctl = AddN(%xs) device("/device:CPU:0") name("sum") {N = #tf_type.placeholder<"N">, T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %IdentityN, %ctl_0 = IdentityN(%extras) [%handle.ctl] name("pass") {T = #tf_type.placeholder<"Textra">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %0 = get_result(%AddN) "sum" : 0
    return(%0, %extras) [%ctl] : !tf_type.tensor, !tf_type.tensor
  }
}
