module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("scalars") {_callee = #tf_type.func<@elsewhere, {}>, _constant = dense<4> : tensor<i32>, _empty_text = "", _extent = #tf_type.shape<2x3>, _kind = f32, _largest = 9223372036854775807 : i64, _no = false, _real = 5.000000e-01 : f32, _smallest = -9223372036854775808 : i64, _text = "plain", _unset, _yes = true, _zero = 0 : i64}
  }
}
