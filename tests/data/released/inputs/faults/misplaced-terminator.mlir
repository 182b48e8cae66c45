tfg.graph #tf_type.version<producer = 27, min_consumer = 0> {
  return
}
