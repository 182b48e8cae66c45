module {
  tfg.func generic @distinct(%x: !tf_type.tensor {tfg.name = "x", tfg.type_attr = "T"})
       -> (!tf_type.tensor {tfg.name = "values", tfg.type_attr = "T"}, 
           !tf_type.tensor {tfg.name = "positions", tfg.type = i32})
   attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
    %0 = get_result(%Unique) "idx" : 0
    %Unique, %ctl = Unique(%x) name("node") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %1 = get_result(%Unique) "y" : 0
    return(%1, %0) : !tf_type.tensor, !tf_type.tensor
  }
}
