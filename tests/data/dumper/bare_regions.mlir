// Region ops that carry nothing, so that every optional part is left out.
module {
  tfg.func @f(%n: tensor<*xi32> {tfg.name = "n"}) {
    %case = CaseRegion %n {
      yield
    } : (tensor<*xi32>) -> ()
    %for = ForRegion from %n to %n by %n {
    ^body(%i: tensor<i32>, %i_ctl: !tf_type.control):
      yield [%i_ctl]
    } : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>)
    %while = WhileRegion [%for] {
      %stop, %c = Const name("stop") {dtype = i1, value = dense<false> : tensor<i1>} : () -> (tensor<i1>)
      condition %stop : tensor<i1>
    } do {
      yield
    } {parallel_iterations = 1}
    return
  }
}
