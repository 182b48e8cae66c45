module {
  tfg.graph #tf_type.version<producer = 2147483647, min_consumer = -1, bad_consumers = [9, 3, 3, -4]> {
    %ctl = NoOp name("only")
  }
}
