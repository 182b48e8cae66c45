module @model attributes {app.note = "kept"} {
  tfg.func private @f(%arg0: tensor<f32>, 
                      %0: tensor<f32> {tfg.name = ""})
   attributes {zeta = 1 : i64, description = "d"} {
    %ctl = NoOp [%arg1, %.ctl] assigned_device("/device:CPU:0") {_kind = !tf_type.resource<tensor<f32>>, _to = @f}
    return [%ctl]
  }
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> attributes {rounds = 3 : ui8, scale = 1.000980e-01 : bf16} {
  }
}
