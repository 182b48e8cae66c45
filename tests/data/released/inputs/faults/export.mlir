tfg.graph #tf_type.version<producer = 27, min_consumer = 0> {
  %w, %c = Const name("w") {dtype = f32, value = dense_resource<__elided__> : tensor<9xf32>}
    : () -> (tensor<*xf32>)
}
