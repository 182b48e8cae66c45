module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %Const, %ctl = Const name("scalar") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %Const_0, %ctl_1 = Const name("matrix") {dtype = i1, value = dense<[[true, false], [false, true]]> : tensor<2x2xi1>} : () -> (tensor<*xi1>)
    %Const_2, %ctl_3 = Const name("nine") {dtype = i1, value = dense<[true, false, false, false, false, false, false, false, true]> : tensor<9xi1>} : () -> (tensor<*xi1>)
    %Const_4, %ctl_5 = Const name("many") {dtype = i1, value = dense<"0x0100010100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"> : tensor<101xi1>} : () -> (tensor<*xi1>)
  }
}
