module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("scope/inner/x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("1st") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_2, %ctl_3 = Placeholder name("007") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_4, %ctl_5 = Placeholder name(".dot-dash_") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_6, %ctl_7 = Placeholder name("ctl") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_8, %ctl_9 = Placeholder name("Placeholder_0") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_10, %ctl_11 = Placeholder name("X") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Placeholder_12, %ctl_13 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %AddN, %ctl_14 = AddN(%Placeholder, %Placeholder_0, %Placeholder_2, %Placeholder_4, %Placeholder_6, %Placeholder_8, %Placeholder_10, %Placeholder_12) name("sum") {N = 8 : i64, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
