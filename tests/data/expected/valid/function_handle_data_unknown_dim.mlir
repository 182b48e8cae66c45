module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func @hold(%table: tensor<*x!tf_type.resource> {tfg.handle_data = [tensor<-1x4xf32>], tfg.name = "table"})
   {
    return
  }
}
