module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<i32>)
    %Placeholder_0, %ctl_1 = Placeholder name("x") {dtype = f32} : () -> (tensor<f32>)
    %Const, %ctl_2 = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<i32>)
    %Const_3, %ctl_4 = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
    %WhileRegion:2, %ctl_5 = WhileRegion(%Const, %Placeholder_0) {
    ^bb0(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: !tf_type.control, %arg3: !tf_type.control):
      %Less, %ctl_9 = Less(%arg0, %Placeholder) name("go") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
      condition %Less : tensor<i1> (%arg0, %arg1) : tensor<i32>, tensor<f32>
    } do {
    ^bb0(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: !tf_type.control, %arg3: !tf_type.control):
      %AddV2, %ctl_9 = AddV2(%arg0, %Const_3) name("next") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      %Mul, %ctl_10 = Mul(%arg1, %Placeholder_0) [%ctl_1] name("times") {T = f32} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      yield(%AddV2, %Mul) [%ctl_10] : tensor<i32>, tensor<f32>
    } {_mlir_name = "power", parallel_iterations = 1 : i64} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
    %ForRegion, %ctl_6 = ForRegion(%WhileRegion#1) from %Const to %Placeholder by %Const_3 {
    ^bb0(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: !tf_type.control, %arg3: !tf_type.control):
      %AddV2, %ctl_9 = AddV2(%arg1, %Placeholder_0) name("more") {T = f32} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      yield(%AddV2) : tensor<f32>
    } {_mlir_name = "sum"} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<f32>) -> (tensor<f32>)
    %Greater, %ctl_7 = Greater(%Placeholder, %Const_3) name("many") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
    %CaseRegion, %ctl_8 = CaseRegion %Const_3 {
      yield(%Placeholder_0) : tensor<f32>
    }, {
      %StatelessIfRegion, %ctl_9 = StatelessIfRegion %Greater then {
        %Neg, %ctl_11 = Neg(%ForRegion) name("negated") {T = f32} : (tensor<f32>) -> (tensor<f32>)
        yield(%Neg) : tensor<f32>
      } else {
        yield(%ForRegion) : tensor<f32>
      } {_mlir_name = "sign"} : (tensor<i1>) -> tensor<f32>
      %Mul, %ctl_10 = Mul(%StatelessIfRegion, %Placeholder_0) name("scaled") {T = f32} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      yield(%Mul) : tensor<f32>
    } {_mlir_name = "result"} : (tensor<i32>) -> tensor<f32>
  }
}
