module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func @described(%x: tensor<*xf32> {tf._user_specified_name = "x", tfg.description = "the input", tfg.name = "x"}, 
                      %slot: tensor<*xf32> {tfg.is_ref, tfg.name = "slot"}, 
                      %typed: tensor<*xi32> {tf._output_shapes = [#tf_type.shape<>], tfg.experimental_full_type = #tf_type.full_type<tensor<int32>>, tfg.name = "typed"})
       -> (tensor<*xf32> {tfg.description = "the \22output\22", tfg.name = "y"})
   attributes {tf._input_shapes = [#tf_type.shape<>, #tf_type.shape<*>, #tf_type.shape<>], tf._noinline = true, "tf.api name" = "neg", description = "Two\0Alines."} {
    %Neg, %ctl = Neg(%x) device("/device:CPU:0") name("neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%Neg) : tensor<*xf32>
  }
}
