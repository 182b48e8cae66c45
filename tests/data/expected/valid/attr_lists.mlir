module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("lists") {_bools = [true, false], _empty = [], _funcs = [#tf_type.func<@left, {}>, #tf_type.func<@right, {}>], _ints = [1, -2, 4294967296], _kinds = [f32, !tf_type.string, !tf_type.int64ref], _reals = [1.000000e+00 : f32, 1.000000e-01 : f32, 0x7F800000 : f32, 0x7FC00000 : f32], _shapes = [#tf_type.shape<>, #tf_type.shape<*>, #tf_type.shape<-1x4>], _single = [7], _tensors = [dense<5> : tensor<i64>, dense<2.000000e+00> : tensor<f32>], _texts = ["a", "", "c"]}
  }
}
