module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %TensorDataset, %ctl = TensorDataset name("mixed") {Toutput_types = [!tf_type.qint8, !tf_type.variant, bf16, f16], _mlir_fulltype = #tf_type.full_type<product<dataset<product<tensor<unset>, tensor<legacy_variant>, tensor<unset>, tensor<half>>>>>, metadata = ""} : () -> (tensor<*x!tf_type.variant>)
    %TensorListReserve, %ctl_0 = TensorListReserve name("nested_list") {_mlir_fulltype = #tf_type.full_type<product<array>>, element_dtype = !tf_type.variant} : () -> (tensor<*x!tf_type.variant>)
  }
}
