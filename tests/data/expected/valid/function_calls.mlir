module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 12> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %negate, %ctl_0 = negate(%Placeholder) name("direct") : (tensor<*xf32>) -> (tensor<*xf32>)
    %PartitionedCall, %ctl_1 = PartitionedCall(%negate) name("call") {Tin = [f32], Tout = [f32], config = "", config_proto = "", executor_type = "", f = #tf_type.func<@both, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
    %StatefulPartitionedCall, %ctl_2 = StatefulPartitionedCall(%PartitionedCall) name("stateful_call") {Tin = [f32], Tout = [f32], config = "", config_proto = "", executor_type = "", f = #tf_type.func<@negate, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @both(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %negate, %ctl = negate(%x) name("inner") : (tensor<*xf32>) -> (tensor<*xf32>)
    %negate_0, %ctl_1 = negate(%negate) name("outer") : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%negate_0) : tensor<*xf32>
  }
  tfg.func @negate(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %Neg, %ctl = Neg(%x) name("op") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%Neg) : tensor<*xf32>
  }
}
