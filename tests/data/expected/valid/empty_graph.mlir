module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
}
