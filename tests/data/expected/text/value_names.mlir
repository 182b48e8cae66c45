module {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %AddV2, %ctl = AddV2(%Unpack#0, %Unpack#1) [%ctl_1] name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Unpack:2, %ctl_0 = Unpack(%Placeholder) name("parts") {T = f32, num = 2 : i64} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>)
    %Placeholder, %ctl_1 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %Neg, %ctl_2 = Neg(%AddV2) [%ctl, %ctl_0] name("unnamed") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
