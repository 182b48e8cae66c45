module {
  tfg.graph #tf_type.version<producer = 1882, min_consumer = 0> {
    %Const, %ctl = Const name("x") {dtype = f32, value = dense<0.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %PartitionedCall, %ctl_0 = PartitionedCall(%Const) name("out") {Tin = [f32], Tout = [f32], config = "", config_proto = "", executor_type = "", f = #tf_type.func<@takes_two, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @takes_two(%a: tensor<*xf32> {tfg.name = "a"}, 
                      %b: tensor<*xf32> {tfg.name = "b"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %AddV2, %ctl = AddV2(%a, %b) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%AddV2) : tensor<*xf32>
  }
}
