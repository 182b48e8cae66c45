module {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("index") {dtype = i32} : () -> (tensor<i32>)
    %Placeholder_0, %ctl_1 = Placeholder name("x") {dtype = f32} : () -> (tensor<2xf32>)
    %CaseRegion:2, %ctl_2 = CaseRegion %Placeholder [%ctl_1] {
      yield(%Placeholder_0, %Placeholder) : tensor<2xf32>, tensor<i32>
    }, {
      %Neg, %ctl_3 = Neg(%Placeholder_0) name("negated") {T = f32} : (tensor<2xf32>) -> (tensor<*xf32>)
      yield(%Neg, %Placeholder) : tensor<*xf32>, tensor<i32>
    }, {
      yield(%Placeholder_0, %Placeholder) [%ctl] : tensor<2xf32>, tensor<i32>
    } {_mlir_name = "choice", branch_attrs = [{}, {_hint = 1 : i64}, {}]} : (tensor<i32>) -> (tensor<*xf32>, tensor<i32>)
  }
}
