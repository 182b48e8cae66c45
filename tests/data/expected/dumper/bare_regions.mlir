module {
  tfg.func @f(%n: tensor<*xi32> {tfg.name = "n"})
   {
    %ctl = CaseRegion %n {
      yield
    } : (tensor<*xi32>) -> ()
    %ctl_0 = ForRegion from %n to %n by %n {
    ^bb0(%arg0: tensor<i32>, %arg1: !tf_type.control):
      yield [%arg1]
    } : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>)
    %ctl_1 = WhileRegion [%ctl_0] {
      %Const, %ctl_2 = Const name("stop") {dtype = i1, value = dense<false> : tensor<i1>} : () -> (tensor<i1>)
      condition %Const : tensor<i1>
    } do {
      yield
    } {parallel_iterations = 1 : i64}
    return
  }
}
