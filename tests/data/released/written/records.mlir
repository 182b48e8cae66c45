module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    // written/nodes/node_defs_job_localhost_replica_0_task_0_device_CPU_0_11785479524495552447: 2 records
    %Placeholder, %ctl = Placeholder name("input") {dtype = f32, shape = #tf_type.shape<32x2>} : () -> (tensor<32x2xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("input_1") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (tensor<2x2xf32>)
    %MatMul, %ctl_2 = MatMul(%Placeholder, %Placeholder_0) name("MatMul") {T = f32, grad_a = false, grad_b = false, transpose_a = false, transpose_b = false} : (tensor<32x2xf32>, tensor<2x2xf32>) -> (tensor<*xf32>)
    %Relu, %ctl_3 = Relu(%Placeholder) name("Relu") {T = f32} : (tensor<32x2xf32>) -> (tensor<*xf32>)
  }
}
