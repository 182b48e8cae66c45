module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("keys") {"$lead" = 11 : i64, "9lives" = 10 : i64, Zeta = 1 : i64, _zeta = 2 : i64, "a b" = 8 : i64, a$b = 6 : i64, "a-b" = 7 : i64, a.b = 5 : i64, "a/b" = 9 : i64, a10 = 3 : i64, a9 = 4 : i64, "caf\C3\A9" = 13 : i64, dense = 16 : i64, device = 18 : i64, loc = 15 : i64, name = 17 : i64, "quo\22te" = 12 : i64, true = 14 : i64, zeta = 0 : i64}
  }
}
