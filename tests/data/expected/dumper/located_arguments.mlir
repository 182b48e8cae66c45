module {
  tfg.func @f(%n: tensor<i32> {tfg.name = "n"})
   {
    %ctl = ForRegion from %n to %n by %n {
    ^bb0(%arg0: tensor<i32>, %arg1: !tf_type.control):
      yield
    } : (tensor<i32>, tensor<i32>, tensor<i32>)
    return
  }
}
