module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = Simple name("call")
  }
  tfg.func @Simple()
   attributes {gradient = @"its gradient"} {
    return
  }
}
