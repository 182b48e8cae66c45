module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("input") {dtype = f8E5M2, shape = #tf_type.shape<*>} : () -> (tensor<*xf8E5M2>)
    %Const, %ctl_0 = Const name("constant") {dtype = f8E5M2, value = #tf_type<tensor_proto : "0x746674656E736F722464747970653A2044545F464C4F4154385F45354D322074656E736F725F7368617065207B2064696D207B2073697A653A2033207D207D2074656E736F725F636F6E74656E743A20223C7C7C22"> : tensor<3xf8E5M2>} : () -> (tensor<*xf8E5M2>)
  }
}
