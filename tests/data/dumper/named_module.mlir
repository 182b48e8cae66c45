// A module and a graph with attributes, a function before the graph, and arguments with no names.
module @model attributes {app.note = "kept"} {
  tfg.func private @f(%x: tensor<f32>, %y: tensor<f32> {tfg.name = ""}) attributes {zeta = 1, description = "d"} {
    %c = NoOp [%x.ctl, %y.ctl] assigned_device("/device:CPU:0") {_kind = !tf_type.resource<tensor<f32>>, _to = @f}
    return [%c]
  }
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> attributes {rounds = 3 : ui8, scale = 0.1 : bf16} {
  }
}
