module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
  }
  tfg.func @pick(%x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "last"}, 
           tensor<*xi32> {tfg.name = "positions"}, 
           tensor<*xf32> {tfg.name = "short_form"})
   {
    %Unique:2, %ctl = Unique(%Unpack#1) [%x.ctl] name("distinct") {T = f32, out_idx = i32} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %Unpack:3, %ctl_0 = Unpack(%x) name("parts") {T = f32, axis = 0 : i64, num = 3 : i64} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
    %Neg, %ctl_1 = Neg(%Unique#0) name("no_index") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %AddV2, %ctl_2 = AddV2(%Unpack#2, %Neg) name("no_output_name") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    return(%Unpack#2, %Unique#1, %AddV2) : tensor<*xf32>, tensor<*xi32>, tensor<*xf32>
  }
}
