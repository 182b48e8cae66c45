module {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<?x4>} : () -> (tensor<?x4xf32>)
    %Size, %ctl_0 = Size(%Placeholder) name("n") {T = f32, out_type = i32} : (tensor<?x4xf32>) -> (tensor<i32>)
    %Placeholder_1, %ctl_2 = Placeholder name("e") {dtype = i8} : () -> (tensor<0x2xi8>)
    %VariableV2, %ctl_3 = VariableV2 name("r") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<3x!tf_type.f32ref>)
    %VarHandleOp, %ctl_4 = VarHandleOp name("v") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<!tf_type.resource<tensor<3xf32>>>)
    %Placeholder_5, %ctl_6 = Placeholder name("l") {dtype = !tf_type.variant} : () -> (tensor<!tf_type.variant<tensor<?xi32>, tensor<*xf32>>>)
  }
}
