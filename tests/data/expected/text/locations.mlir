module {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %ctl = NoOp name("a")
    %ctl_0 = NoOp name("b")
    %ctl_1 = NoOp name("c")
    %ctl_2 = NoOp name("d")
    %ctl_3 = NoOp name("e")
    %ctl_4 = NoOp name("f")
    %ctl_5 = NoOp name("g")
    %ctl_6 = NoOp name("h")
    %ctl_7 = NoOp name("i")
  }
}
