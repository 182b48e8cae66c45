module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("scalar") {dtype = !tf_type.string, value = dense<"hello"> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_0, %ctl_1 = Const name("blank") {dtype = !tf_type.string, value = dense<""> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_2, %ctl_3 = Const name("same_twice") {dtype = !tf_type.string, value = dense<"x"> : tensor<2x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_4, %ctl_5 = Const name("matrix") {dtype = !tf_type.string, value = dense<[["a", ""], ["q\22q", "b\\b"]]> : tensor<2x2x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_6, %ctl_7 = Const name("binary") {dtype = !tf_type.string, value = dense<["\FF\FE", "\00\0A", "\C3\A9"]> : tensor<3x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_8, %ctl_9 = Const name("looks_like_hex") {dtype = !tf_type.string, value = dense<"0x4142"> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
  }
}
