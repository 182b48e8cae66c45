module {
  tfg.func @choose(%p: tensor<*xi1> {tfg.name = "p"}, 
                   %x: tensor<*xf32> {tfg.name = "x"})
       -> (tensor<*xf32> {tfg.name = "y"})
   {
    %IfRegion, %ctl = IfRegion %p [%x.ctl] then {
      %Neg_1, %ctl_2 = Neg(%x) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
      yield(%Neg_1) [%ctl_2] : tensor<*xf32>
    } else {
      %ctl_1 = StatelessIfRegion %p then {
        yield
      } else {
        yield
      } : (tensor<*xi1>) -> ()
      %Neg_2, %ctl_3 = Neg(%x) [%ctl_1] name("also_negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
      yield(%Neg_2) : tensor<*xf32>
    } {_mlir_name = "choice", then_attrs = {_hint = true}, then_region_attrs = #tfg.region_attrs<{sym_name = "on_true"} [] [{tfg.name = "y"}]>} : (tensor<*xi1>) -> tensor<*xf32>
    %Neg, %ctl_0 = Neg(%IfRegion) name("after") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%Neg) : tensor<*xf32>
  }
}
