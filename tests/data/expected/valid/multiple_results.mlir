module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Const, %ctl_0 = Const name("axis") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %Split:3, %ctl_1 = Split(%Const, %Placeholder) name("parts") {T = f32, num_split = 3 : i64} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
    %Unique:2, %ctl_2 = Unique(%Split#2) name("distinct") {T = f32, out_idx = i32} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %IdentityN:2, %ctl_3 = IdentityN(%Unique#1, %Split#1) name("pair") {T = [i32, f32]} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
    %Unpack, %ctl_4 = Unpack(%IdentityN#1) name("one_part") {T = f32, axis = 0 : i64, num = 1 : i64} : (tensor<*xf32>) -> (tensor<*xf32>)
    %ctl_5 = Unpack(%Placeholder) name("no_parts") {T = f32, axis = 0 : i64, num = 0 : i64} : tensor<*xf32>
    %ctl_6 = NoOp [%ctl_1, %ctl_5] name("after")
  }
}
