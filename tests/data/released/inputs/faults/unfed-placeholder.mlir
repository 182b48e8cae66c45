tfg.func @f() -> (tensor<*xf32>) {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  return(%x) : tensor<*xf32>
}
