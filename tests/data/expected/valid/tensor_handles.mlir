module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("resource") {dtype = !tf_type.resource, value = #tf_type<tensor_proto : "0x746674656E736F722464747970653A2044545F5245534F555243452074656E736F725F7368617065207B207D2074656E736F725F636F6E74656E743A20225C3031365C3032325C303033626F785C3033325C3030377765696768747322"> : tensor<!tf_type.resource>} : () -> (tensor<*x!tf_type.resource>)
    %Const_0, %ctl_1 = Const name("blank_resources") {dtype = !tf_type.resource, value = #tf_type<tensor_proto : "0x746674656E736F722464747970653A2044545F5245534F555243452074656E736F725F7368617065207B2064696D207B2073697A653A2032207D207D2074656E736F725F636F6E74656E743A20225C3030305C30303022"> : tensor<2x!tf_type.resource>} : () -> (tensor<*x!tf_type.resource>)
    %Const_2, %ctl_3 = Const name("blank_variant") {dtype = !tf_type.variant, value = #tf_type<tensor_proto : "0x746674656E736F722464747970653A2044545F56415249414E542074656E736F725F7368617065207B207D2074656E736F725F636F6E74656E743A20225C30303022"> : tensor<!tf_type.variant>} : () -> (tensor<*x!tf_type.variant>)
    %Const_4, %ctl_5 = Const name("boxed_int") {dtype = !tf_type.variant, value = #tf_type<tensor_proto : "0x746674656E736F722464747970653A2044545F56415249414E542074656E736F725F7368617065207B207D2074656E736F725F636F6E74656E743A20225C3031335C6E5C303033696E745C3032325C3030345C3030375C3030305C3030305C30303022"> : tensor<!tf_type.variant>} : () -> (tensor<*x!tf_type.variant>)
  }
}
