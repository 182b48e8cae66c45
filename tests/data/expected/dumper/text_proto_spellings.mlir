module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("a") {_hex = "A", _pair = "\F0\9F\98\80 - 1", _question = "a?b\\?", _spaced = [-1, 0xFF800000 : f32], _wrapped_octal = "\01"}
  }
}
