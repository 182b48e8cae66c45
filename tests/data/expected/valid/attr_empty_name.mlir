module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func generic @generic(%x: !tf_type.tensor {tfg.name = "x", tfg.type_attr = "T"})
       -> (!tf_type.tensor {tfg.name = "y", tfg.type_attr = "T"})
   attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
    %Neg, %ctl = Neg(%x) name("neg") {"" = 1 : i64, T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
    %0 = get_result(%Neg) "y" : 0
    return(%0) : !tf_type.tensor
  }
  tfg.func @concrete(%x: tensor<*xf32> {tf. = 2 : i64, tfg.name = "x"})
   {
    return
  }
}
