module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("mixed") {_everything = [3, "first", "second", 2.500000e+00 : f32, true, f16, #tf_type.shape<1>, dense<9> : tensor<i32>, #tf_type.func<@callee, {}>], _ints_and_texts = [1, "one"]}
  }
}
