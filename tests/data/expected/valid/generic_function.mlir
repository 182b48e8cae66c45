module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<*>} : () -> (tensor<*xi32>)
    %double, %ctl_2 = double(%Placeholder) name("doubled_x") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %double_3, %ctl_4 = double(%Placeholder_0) name("doubled_n") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  }
  tfg.func generic @double(%x: !tf_type.tensor {tfg.name = "x", tfg.type_attr = "T"})
       -> (!tf_type.tensor {tfg.name = "y", tfg.type_attr = "T"})
   attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
    %AddV2, %ctl = AddV2(%x, %x) name("sum") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor, !tf_type.tensor) -> (!tf_type.tensor)
    %0 = get_result(%AddV2) "z" : 0
    return(%0) : !tf_type.tensor
  }
}
