module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("image") {_output_shapes = [#tf_type.shape<-1x4>], dtype = f32, shape = #tf_type.shape<-1x4>} : () -> (tensor<*xf32>)
    %Identity, %ctl_0 = Identity(%Placeholder) name("copy") {T = f32, _class = ["loc:@image"], _output_shapes = [#tf_type.shape<*>]} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
