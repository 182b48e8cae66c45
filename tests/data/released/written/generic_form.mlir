"builtin.module"() ({
  "tfg.graph"() <{version = #tf_type.version<producer = 0, min_consumer = 0>}> ({
    %1:2 = "tfg.Placeholder"() {_mlir_name = "pred", dtype = i1, shape = #tf_type.shape<*>} : () -> (tensor<*xi1>, !tf_type.control)
    %2 = "tfg.NoOp"() {_mlir_name = "gate"} : () -> !tf_type.control
    %3:2 = "tfg.Placeholder"() {_mlir_name = "x", dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>, !tf_type.control)
    %4:2 = "tfg.If"(%1#0, %3#0, %2) <{Tcond = i1, Tin = [f32], Tout = [f32], else_branch = #tf_type.func<@same, {}>, output_shapes = [#tf_type.shape<>], then_branch = #tf_type.func<@negate, {}>}> {_lower_using_switch_merge = true, _mlir_name = "choice"} : (tensor<*xi1>, tensor<*xf32>, !tf_type.control) -> (tensor<*xf32>, !tf_type.control)
    %5:2 = "tfg.StatelessIf"(%1#0, %4#0) <{Tcond = i1, Tin = [f32], Tout = [f32], else_branch = #tf_type.func<@same, {}>, output_shapes = [], then_branch = #tf_type.func<@same, {}>}> {_mlir_name = "stateless_choice"} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
  }) : () -> ()
  "tfg.func"() <{arg_attrs = [{tfg.name = "x"}, {}], function_type = (tensor<*xf32>, !tf_type.control) -> tensor<*xf32>, res_attrs = [{tfg.name = "y"}], sym_name = "negate"}> ({
  ^bb0(%arg2: tensor<*xf32>, %arg3: !tf_type.control):
    %0:2 = "tfg.Neg"(%arg2) {T = f32, _mlir_name = "op"} : (tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
    "tfg.return"(%0#0) <{control_ret_attrs = []}> : (tensor<*xf32>) -> ()
  }) : () -> ()
  "tfg.func"() <{arg_attrs = [{tfg.name = "x"}, {}], function_type = (tensor<*xf32>, !tf_type.control) -> tensor<*xf32>, res_attrs = [{tfg.name = "y"}], sym_name = "same"}> ({
  ^bb0(%arg0: tensor<*xf32>, %arg1: !tf_type.control):
    "tfg.return"(%arg0) <{control_ret_attrs = []}> : (tensor<*xf32>) -> ()
  }) : () -> ()
}) : () -> ()
