module {
  tfg.func @__inference__traced_restore_66(%file_prefix: tensor<*x!tf_type.string> {tf._output_shapes = [#tf_type.shape<>], tf._user_specified_name = "file_prefix", tfg.name = "file_prefix"}, 
                                           %assignvariableop_offset: tensor<*x!tf_type.resource> {tf._user_specified_name = "offset", tfg.handle_data = [tensor<2xf32>], tfg.name = "assignvariableop_offset"})
       -> (tensor<*x!tf_type.string> {tfg.name = "identity_2"})
   attributes {tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<>, #tf_type.shape<>], is_stateful} {
    %Const, %ctl = Const device("/device:CPU:0") name("RestoreV2/tensor_names") {_output_shapes = [#tf_type.shape<2>], dtype = !tf_type.string, value = dense<["offset/.ATTRIBUTES/VARIABLE_VALUE", "_CHECKPOINTABLE_OBJECT_GRAPH"]> : tensor<2x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_0, %ctl_1 = Const device("/device:CPU:0") name("RestoreV2/shape_and_slices") {_output_shapes = [#tf_type.shape<2>], dtype = !tf_type.string, value = dense<""> : tensor<2x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %RestoreV2:2, %ctl_2 = RestoreV2(%file_prefix, %Const, %Const_0) device("/device:CPU:0") name("RestoreV2") {_output_shapes = [#tf_type.shape<*>, #tf_type.shape<*>], dtypes = [f32, !tf_type.string]} : (tensor<*x!tf_type.string>, tensor<*x!tf_type.string>, tensor<*x!tf_type.string>) -> (tensor<*xf32>, tensor<*x!tf_type.string>)
    %Identity, %ctl_3 = Identity(%RestoreV2#0) device("/device:CPU:0") name("Identity") {T = f32, _output_shapes = [#tf_type.shape<*>]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %ctl_4 = AssignVariableOp(%assignvariableop_offset, %Identity) device("/device:CPU:0") name("AssignVariableOp") {_has_manual_control_dependencies = true, _output_shapes = [], dtype = f32, validate_shape = false} : tensor<*x!tf_type.resource>, tensor<*xf32>
    %ctl_5 = NoOp device("/device:CPU:0") name("NoOp") {_has_manual_control_dependencies = true, _output_shapes = []}
    %Identity_6, %ctl_7 = Identity(%file_prefix) [%ctl_4, %ctl_5] device("/device:CPU:0") name("Identity_1") {T = !tf_type.string, _output_shapes = [#tf_type.shape<>]} : (tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %Identity_8, %ctl_9 = Identity(%Identity_6) [%ctl_10] name("Identity_2") {T = !tf_type.string, _output_shapes = [#tf_type.shape<>]} : (tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %ctl_10 = NoOp [%ctl_4] name("NoOp_1") {_output_shapes = []}
    return(%Identity_8) [%ctl_4 {tfg.name = "AssignVariableOp"}] : tensor<*x!tf_type.string>
  }
}
