module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("dense") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Relu, %ctl_0 = Relu(%Placeholder) name("relu") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Identity, %ctl_1 = Identity(%Relu) name("y") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
