module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("kinds") {_complex = [complex<f32>, complex<f64>], _floats = [f16, bf16, f32, f64], _others = [i1, !tf_type.string, !tf_type.resource, !tf_type.variant], _signed = [i8, i16, i32, i64], _unsigned = [ui8, ui16, ui32, ui64]}
    %Placeholder, %ctl_0 = Placeholder name("flag") {dtype = i1, shape = #tf_type.shape<*>} : () -> (tensor<*xi1>)
    %Placeholder_1, %ctl_2 = Placeholder name("wave") {dtype = complex<f64>, shape = #tf_type.shape<*>} : () -> (tensor<*xcomplex<f64>>)
    %Placeholder_3, %ctl_4 = Placeholder name("text") {dtype = !tf_type.string, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.string>)
    %Placeholder_5, %ctl_6 = Placeholder name("handle") {dtype = !tf_type.resource, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.resource>)
    %Placeholder_7, %ctl_8 = Placeholder name("boxed") {dtype = !tf_type.variant, shape = #tf_type.shape<*>} : () -> (tensor<*x!tf_type.variant>)
  }
}
