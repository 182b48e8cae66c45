module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("a") {_content_of_nothing = dense<> : tensor<0xf32>, _odd_complex = dense<(1.000000e+00,2.000000e+00)> : tensor<2xcomplex<f32>>, _short_handles = #tf_type<tensor_proto : "0x746674656E736F722464747970653A2044545F5245534F555243452074656E736F725F7368617065207B2064696D207B2073697A653A2033207D207D2074656E736F725F636F6E74656E743A20225C3030335C3030305C3030305C3033325C3030316122"> : tensor<3x!tf_type.resource>, _short_strings = dense<["a", "b", "b"]> : tensor<3x!tf_type.string>, _surplus = dense<1.000000e+00> : tensor<2xf32>, _unknown_rank = dense<1.000000e+00> : tensor<f32>, _wrapped = dense<[6.637570e-04, 0xFFFF]> : tensor<2xf16>, _wrong_field = dense<0> : tensor<2xui32>}
  }
}
