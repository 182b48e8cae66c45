module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("i") {dtype = i32, shape = #tf_type.shape<*>} : () -> (tensor<*xi32>)
    %Placeholder_0, %ctl_1 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %outs:2, %ctl_2 = While(%Placeholder, %Placeholder_0) name("loop") {T = [i32, f32], body = #tf_type.func<@step, {}>, cond = #tf_type.func<@positive, {}>, output_shapes = [], parallel_iterations = 10 : i64} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
    %outs_3:2, %ctl_4 = StatelessWhile(%outs#0, %outs#1) [%ctl_1] name("again") {T = [i32, f32], body = #tf_type.func<@step, {}>, cond = #tf_type.func<@positive, {}>, output_shapes = [#tf_type.shape<>, #tf_type.shape<*>], parallel_iterations = 1 : i64} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  }
  tfg.func @positive(%i: tensor<*xi32> {tfg.name = "i"}, 
                     %x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xi1> {tfg.name = "go"})
   {
    %Const, %ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %Greater, %ctl_0 = Greater(%i, %Const) name("test") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    return(%Greater) : tensor<*xi1>
  }
  tfg.func @step(%i: tensor<*xi32> {tfg.name = "i"}, 
                 %x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xi32> {tfg.name = "next_i"}, 
           tensor<*xf32> {tfg.name = "next_x"})
   {
    %Const, %ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %Sub, %ctl_0 = Sub(%i, %Const) name("less_one") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    return(%Sub, %x) : tensor<*xi32>, tensor<*xf32>
  }
}
