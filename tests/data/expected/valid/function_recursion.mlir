module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func @forever(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %forever, %ctl = forever(%x) name("again") : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%forever) : tensor<*xf32>
  }
  tfg.func @ping(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %pong, %ctl = pong(%x) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%pong) : tensor<*xf32>
  }
  tfg.func @pong(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %PartitionedCall, %ctl = PartitionedCall(%x) name("call") {Tin = [f32], Tout = [f32], config = "", config_proto = "", executor_type = "", f = #tf_type.func<@ping, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%PartitionedCall) : tensor<*xf32>
  }
}
