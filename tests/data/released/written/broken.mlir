module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("image") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    // error[missing-input]: 'y' reads 'images', but no node has that name
    %Neg, %ctl_0 = Neg(%undefined.images) name("y") {T = f32} : (!tf_type.tensor) -> (tensor<*xf32>)
  }
}
