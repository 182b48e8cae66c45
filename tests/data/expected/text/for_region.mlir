module {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %Const, %ctl = Const name("start") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<i32>)
    %Const_0, %ctl_1 = Const name("limit") {dtype = i32, value = dense<8> : tensor<i32>} : () -> (tensor<i32>)
    %Const_2, %ctl_3 = Const name("delta") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<i32>)
    %ForRegion, %ctl_4 = ForRegion(%Const) [%ctl_3] from %Const to %Const_0 by %Const_2 {
    ^bb0(%arg0: tensor<i32>, %arg1: tensor<i32>, %arg2: !tf_type.control, %arg3: !tf_type.control):
      %AddV2, %ctl_5 = AddV2(%arg1, %arg0) name("next") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      yield(%AddV2) : tensor<i32>
    } {_mlir_name = "loop"} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> (tensor<i32>)
  }
}
