tfg.graph #tf_type.version<producer = 27, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %y, %c1 = Case(%x) name("y") {branches = []} : (tensor<*xf32>) -> (tensor<*xf32>)
}
