module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("written") {_mlir_fulltype = #tf_type.full_type<product<tensor<float>>>, dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("unset") {_mlir_fulltype = #tf_type.full_type<unset>, dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_2, %ctl_3 = Placeholder name("payloads") {_mlir_fulltype = #tf_type.full_type<product<var "T", named<any> "field", literal<int64> 3 : i64>>, dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_4, %ctl_5 = Placeholder name("n") {dtype = i32, shape = #tf_type.shape<*>} : () -> (tensor<*xi32>)
    %TensorListReserve, %ctl_6 = TensorListReserve(%Placeholder_4, %Placeholder_4) name("implied_list") {_mlir_fulltype = #tf_type.full_type<product<array<tensor<float>>>>, element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
    %TensorDataset, %ctl_7 = TensorDataset(%Placeholder, %Placeholder_4) name("implied_dataset") {Toutput_types = [f32, i32], _mlir_fulltype = #tf_type.full_type<product<dataset<product<tensor<float>, tensor<int32>>>>>, metadata = "", output_shapes = [#tf_type.shape<>, #tf_type.shape<>]} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
    %Placeholder_8, %ctl_9 = Placeholder name("iterator") {dtype = !tf_type.resource, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.resource>)
    %ctl_10 = MakeIterator(%TensorDataset, %Placeholder_8) name("implied_without_results") {_mlir_fulltype = #tf_type.full_type<product>} : tensor<*x!tf_type.variant>, tensor<*x!tf_type.resource>
  }
}
