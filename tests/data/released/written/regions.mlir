module {
  tfg.func @count_down(%n: tensor<i32> {tfg.name = "n"}, 
                       %x: tensor<f32> {tfg.name = "x"})
       -> (tensor<f32> {tfg.name = "y"})
   {
    %Const, %ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
    %WhileRegion:2, %ctl_0 = WhileRegion(%n, %x) [%ctl] {
    ^bb0(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: !tf_type.control, %arg3: !tf_type.control):
      %Greater, %ctl_1 = Greater(%arg0, %Const) name("go") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
      condition %Greater : tensor<i1> (%arg0, %arg1) [%arg3] : tensor<i32>, tensor<f32>
    } do {
    ^bb0(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: !tf_type.control, %arg3: !tf_type.control):
      %Sub, %ctl_1 = Sub(%arg0, %Const) [%arg2] name("next") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      yield(%Sub, %arg1) : tensor<i32>, tensor<f32>
    } {_mlir_name = "loop", parallel_iterations = 4 : i64} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
    return(%WhileRegion#1) : tensor<f32>
  }
}
