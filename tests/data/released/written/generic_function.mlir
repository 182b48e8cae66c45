module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func generic @mix(%x: !tf_type.tensor {tfg.name = "x", tfg.type_attr = "T"})
       -> (!tf_type.tensor {tfg.name = "y", tfg.type_attr = "T"})
   attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
    %Unpack, %ctl = Unpack(%x) name("parts") {T = #tf_type.placeholder<"T">, num = 3 : i64} : (!tf_type.tensor) -> (!tf_type.tensor)
    %0 = get_result(%Unpack) "output" : 2
    %1 = get_result(%Unpack) "output" : 0
    %MatMul, %ctl_0 = MatMul(%0, %1) name("product") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor, !tf_type.tensor) -> (!tf_type.tensor)
    %2 = get_result(%MatMul) "product" : 0
    %NotARegisteredOp, %ctl_1 = NotARegisteredOp(%2, %0) [%x.ctl] name("custom") {f = #tf_type.func<@inner, {T = #tf_type.placeholder<"T">}>} : (!tf_type.tensor, !tf_type.tensor) -> (!tf_type.tensor)
    %3 = get_result(%NotARegisteredOp) "anything" : 0
    return(%3) : !tf_type.tensor
  }
}
