module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("strings") {_backslash = "a\\b\\\\c", _edge_of_ascii = "\1F ~\7F", _looks_like_hex = "0x41", _looks_like_ir = "%x = {a = [1]} // loc(#b) <c>", _not_utf8 = "\FF\FE\80", _nul = "\00a\00", _quotes = "say \22hi\22 and 'bye'", _utf8 = "gr\C3\BCn \E2\82\AC", _whitespace = "tab\09line\0Areturn\0D "}
  }
}
