tfg.graph #tf_type.version<producer = 27, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %y, %c1 = PartitionedCall(%x) name("y") {Tin = [f32], Tout = [f32], f = #tf_type.func<@sane, {}>}
    : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @same(%a: tensor<*xf32>) -> (tensor<*xf32>) {
  return(%a) : tensor<*xf32>
}
