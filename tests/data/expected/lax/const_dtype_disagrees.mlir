module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("two_faced") {dtype = f32, value = dense<1> : tensor<i32>} : () -> (tensor<*xf32>)
  }
}
