tfg.graph #tf_type.version<producer = 27, min_consumer = 0> {
}
tfg.func @same(%a: tensor<*xf32>) -> (tensor<*xf32>) attributes {gradient = @backward} {
  return(%a) : tensor<*xf32>
}
