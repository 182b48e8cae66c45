tfg.func @same(%a: tensor<*xf32>) -> (tensor<*xi32>) {
  return(%a) : tensor<*xf32>
}
