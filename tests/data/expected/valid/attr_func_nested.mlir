module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("funcs") {_digit = #tf_type.func<@"3d", {}>, _dotted = #tf_type.func<@a.b$c, {}>, _in_list = [#tf_type.func<@g, {rate = 2.500000e-01 : f32}>], _nameless = #tf_type.func<"", {}>, _nested = #tf_type.func<@outer, {T = f32, inner = #tf_type.func<@inner, {depth = 2 : i64}>, "needs quotes" = [1, 2]}>, _slash = #tf_type.func<@"scope/fn-1", {}>}
  }
}
