module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 12> {
    %VarHandleOp, %ctl = VarHandleOp name("offset") {_output_shapes = [#tf_type.shape<>], allowed_devices = [], container = "", debug_name = "offset/", dtype = f32, shape = #tf_type.shape<2>, shared_name = "offset"} : () -> (tensor<*x!tf_type.resource>)
    %ReadVariableOp, %ctl_0 = ReadVariableOp(%VarHandleOp) name("offset/Read/ReadVariableOp") {_output_shapes = [#tf_type.shape<2>], dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %Placeholder, %ctl_1 = Placeholder name("serving_default_x") {_output_shapes = [#tf_type.shape<-1x2>], dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (tensor<*xf32>)
    %StatefulPartitionedCall, %ctl_2 = StatefulPartitionedCall(%Placeholder, %VarHandleOp) name("StatefulPartitionedCall") {Tin = [f32, !tf_type.resource], Tout = [f32], _collective_manager_ids = [], _output_shapes = [#tf_type.shape<-1x2>], _read_only_resource_inputs = [1], config = "", config_proto = "\0A\07\0A\03CPU\10\01\0A\07\0A\03GPU\10\002\02J\008\01\82\01\00\92\01\02J\00", executor_type = "", f = #tf_type.func<@__inference_signature_wrapper_scale_26, {}>} : (tensor<*xf32>, tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %ctl_3 = NoOp name("NoOp")
    %Const, %ctl_4 = Const device("/device:CPU:0") name("Const") {_output_shapes = [#tf_type.shape<>], dtype = !tf_type.string, value = dense<"\0A+\0A\0A\08\01\12\06offset\0A\09\08\02\12\05scale\0A\0E\08\03\12\0Asignatures*\02\08\01\0AA\12;\0A\0EVARIABLE_VALUE\12\06offset\1A!offset/.ATTRIBUTES/VARIABLE_VALUE*\02\08\01\0A\0F\0A\0B\08\04\12\07trace_0*\00\0A\17\0A\13\08\05\12\0Fserving_default*\00\0A\02*\00\0A\02*\00"> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Placeholder_5, %ctl_6 = Placeholder name("saver_filename") {_output_shapes = [#tf_type.shape<>], dtype = !tf_type.string, shape = #tf_type.shape<>} : () -> (tensor<*x!tf_type.string>)
    %StatefulPartitionedCall_7, %ctl_8 = StatefulPartitionedCall(%Placeholder_5, %VarHandleOp, %Const) name("StatefulPartitionedCall_1") {Tin = [!tf_type.string, !tf_type.resource, !tf_type.string], Tout = [!tf_type.string], _collective_manager_ids = [], _output_shapes = [#tf_type.shape<>], _read_only_resource_inputs = [], config = "", config_proto = "\0A\07\0A\03CPU\10\01\0A\07\0A\03GPU\10\002\02J\008\01\82\01\00\92\01\02J\00", executor_type = "", f = #tf_type.func<@__inference__traced_save_54, {}>} : (tensor<*x!tf_type.string>, tensor<*x!tf_type.resource>, tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %StatefulPartitionedCall_9, %ctl_10 = StatefulPartitionedCall(%Placeholder_5, %VarHandleOp) name("StatefulPartitionedCall_2") {Tin = [!tf_type.string, !tf_type.resource], Tout = [!tf_type.string], _collective_manager_ids = [], _output_shapes = [#tf_type.shape<>], _read_only_resource_inputs = [], config = "", config_proto = "\0A\07\0A\03CPU\10\01\0A\07\0A\03GPU\10\002\02J\008\01\82\01\00\92\01\02J\00", executor_type = "", f = #tf_type.func<@__inference__traced_restore_66, {}>} : (tensor<*x!tf_type.string>, tensor<*x!tf_type.resource>) -> (tensor<*x!tf_type.string>)
  }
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
  tfg.func @__inference__traced_save_54(%file_prefix: tensor<*x!tf_type.string> {tf._output_shapes = [#tf_type.shape<>], tf._user_specified_name = "file_prefix", tfg.name = "file_prefix"}, 
                                        %read_disablecopyonread_offset: tensor<*x!tf_type.resource> {tf._user_specified_name = "offset", tfg.handle_data = [tensor<2xf32>], tfg.name = "read_disablecopyonread_offset"}, 
                                        %savev2_const: tensor<*x!tf_type.string> {tf._output_shapes = [#tf_type.shape<>], tf._user_specified_name = "Const", tfg.name = "savev2_const"})
       -> (tensor<*x!tf_type.string> {tfg.name = "identity_3"})
   attributes {tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<>, #tf_type.shape<>, #tf_type.shape<>], is_stateful} {
    %StaticRegexFullMatch, %ctl = StaticRegexFullMatch(%file_prefix) device("/device:CPU:*") name("StaticRegexFullMatch") {_output_shapes = [#tf_type.shape<>], pattern = "^s3://.*"} : (tensor<*x!tf_type.string>) -> (tensor<*xi1>)
    %Const, %ctl_0 = Const device("/device:CPU:*") name("Const") {_output_shapes = [#tf_type.shape<>], dtype = !tf_type.string, value = dense<".part"> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_1, %ctl_2 = Const device("/device:CPU:*") name("Const_1") {_output_shapes = [#tf_type.shape<>], dtype = !tf_type.string, value = dense<"_temp/part"> : tensor<!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Select, %ctl_3 = Select(%StaticRegexFullMatch, %Const, %Const_1) device("/device:CPU:*") name("Select") {T = !tf_type.string, _output_shapes = [#tf_type.shape<>]} : (tensor<*xi1>, tensor<*x!tf_type.string>, tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %StringJoin, %ctl_4 = StringJoin(%file_prefix, %Select) device("/device:CPU:*") name("StringJoin") {N = 2 : i64, _output_shapes = [#tf_type.shape<>], separator = ""} : (tensor<*x!tf_type.string>, tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %ctl_5 = DisableCopyOnRead(%read_disablecopyonread_offset) name("Read/DisableCopyOnRead") {_output_shapes = []} : tensor<*x!tf_type.resource>
    %ReadVariableOp, %ctl_6 = ReadVariableOp(%read_disablecopyonread_offset) [%ctl_5] name("Read/ReadVariableOp") {_output_shapes = [#tf_type.shape<2>], dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %Identity, %ctl_7 = Identity(%ReadVariableOp) name("Identity") {T = f32, _output_shapes = [#tf_type.shape<2>]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Identity_8, %ctl_9 = Identity(%Identity) device("/device:CPU:0") name("Identity_1") {T = f32, _output_shapes = [#tf_type.shape<2>]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Const_10, %ctl_11 = Const name("num_shards") {_output_shapes = [#tf_type.shape<>], dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
    %Const_12, %ctl_13 = Const device("/device:CPU:0") name("ShardedFilename/shard") {_output_shapes = [#tf_type.shape<>], dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %ShardedFilename, %ctl_14 = ShardedFilename(%StringJoin, %Const_12, %Const_10) device("/device:CPU:0") name("ShardedFilename") {_output_shapes = [#tf_type.shape<>]} : (tensor<*x!tf_type.string>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.string>)
    %Const_15, %ctl_16 = Const device("/device:CPU:0") name("SaveV2/tensor_names") {_output_shapes = [#tf_type.shape<2>], dtype = !tf_type.string, value = dense<["offset/.ATTRIBUTES/VARIABLE_VALUE", "_CHECKPOINTABLE_OBJECT_GRAPH"]> : tensor<2x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %Const_17, %ctl_18 = Const device("/device:CPU:0") name("SaveV2/shape_and_slices") {_output_shapes = [#tf_type.shape<2>], dtype = !tf_type.string, value = dense<""> : tensor<2x!tf_type.string>} : () -> (tensor<*x!tf_type.string>)
    %ctl_19 = SaveV2(%ShardedFilename, %Const_15, %Const_17, %Identity_8, %savev2_const) device("/device:CPU:0") name("SaveV2") {_has_manual_control_dependencies = true, _output_shapes = [], dtypes = [f32, !tf_type.string]} : tensor<*x!tf_type.string>, tensor<*x!tf_type.string>, tensor<*x!tf_type.string>, tensor<*xf32>, tensor<*x!tf_type.string>
    %Pack, %ctl_20 = Pack(%ShardedFilename) [%ctl_19] device("/device:CPU:0") name("MergeV2Checkpoints/checkpoint_prefixes") {N = 1 : i64, T = !tf_type.string, _output_shapes = [#tf_type.shape<1>], axis = 0 : i64} : (tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %ctl_21 = MergeV2Checkpoints(%Pack, %file_prefix) device("/device:CPU:0") name("MergeV2Checkpoints") {_has_manual_control_dependencies = true, _output_shapes = [], allow_missing_files = false, delete_old_dirs = true} : tensor<*x!tf_type.string>, tensor<*x!tf_type.string>
    %Identity_22, %ctl_23 = Identity(%file_prefix) [%ctl_21] device("/device:CPU:0") name("Identity_2") {T = !tf_type.string, _output_shapes = [#tf_type.shape<>]} : (tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %Identity_24, %ctl_25 = Identity(%Identity_22) [%ctl_26] name("Identity_3") {T = !tf_type.string, _output_shapes = [#tf_type.shape<>]} : (tensor<*x!tf_type.string>) -> (tensor<*x!tf_type.string>)
    %ctl_26 = NoOp [%ctl_21, %ctl_5, %ctl_6] name("NoOp") {_output_shapes = []}
    return(%Identity_24) [%ctl_21 {tfg.name = "MergeV2Checkpoints"}, %ctl_5 {tfg.name = "Read/DisableCopyOnRead"}, %ctl_6 {tfg.name = "Read/ReadVariableOp"}] : tensor<*x!tf_type.string>
  }
  tfg.func @__inference_scale_18(%x: tensor<*xf32> {tf._output_shapes = [#tf_type.shape<-1x2>], tf._user_specified_name = "x", tfg.name = "x"}, 
                                 %add_readvariableop_resource: tensor<*x!tf_type.resource> {tf._user_specified_name = "resource", tfg.handle_data = [tensor<2xf32>], tfg.name = "add_readvariableop_resource"})
       -> (tensor<*xf32> {tfg.name = "identity"})
   attributes {tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<-1x2>, #tf_type.shape<>], is_stateful} {
    %Const, %ctl = Const name("factor") {_output_shapes = [#tf_type.shape<>], dtype = f32, value = dense<3.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Mul, %ctl_0 = Mul(%x, %Const) name("mul") {T = f32, _output_shapes = [#tf_type.shape<-1x2>]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %ReadVariableOp, %ctl_1 = ReadVariableOp(%add_readvariableop_resource) name("add/ReadVariableOp") {_output_shapes = [#tf_type.shape<2>], dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %AddV2, %ctl_2 = AddV2(%Mul, %ReadVariableOp) name("add") {T = f32, _output_shapes = [#tf_type.shape<-1x2>]} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Identity, %ctl_3 = Identity(%AddV2) [%ctl_4] name("Identity") {T = f32, _output_shapes = [#tf_type.shape<-1x2>]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %ctl_4 = NoOp [%ctl_1] name("NoOp") {_output_shapes = []}
    return(%Identity) [%ctl_1 {tfg.name = "add/ReadVariableOp"}] : tensor<*xf32>
  }
  tfg.func @__inference_signature_wrapper_scale_26(%x: tensor<*xf32> {tf._output_shapes = [#tf_type.shape<-1x2>], tf._user_specified_name = "x", tfg.name = "x"}, 
                                                   %unknown: tensor<*x!tf_type.resource> {tf._user_specified_name = "22", tfg.handle_data = [tensor<2xf32>], tfg.name = "unknown"})
       -> (tensor<*xf32> {tfg.name = "identity"})
   attributes {tf._construction_context = "kEagerRuntime", tf._input_shapes = [#tf_type.shape<-1x2>, #tf_type.shape<>], is_stateful} {
    %StatefulPartitionedCall, %ctl = StatefulPartitionedCall(%x, %unknown) name("StatefulPartitionedCall") {Tin = [f32, !tf_type.resource], Tout = [f32], _collective_manager_ids = [], _output_shapes = [#tf_type.shape<-1x2>], _read_only_resource_inputs = [1], config = "", config_proto = "\0A\07\0A\03CPU\10\01\0A\07\0A\03GPU\10\002\02J\008\01\82\01\00\92\01\02J\00", executor_type = "", f = #tf_type.func<@__inference_scale_18, {}>} : (tensor<*xf32>, tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
    %Identity, %ctl_0 = Identity(%StatefulPartitionedCall) [%ctl_1] name("Identity") {T = f32, _output_shapes = [#tf_type.shape<-1x2>]} : (tensor<*xf32>) -> (tensor<*xf32>)
    %ctl_1 = NoOp [%ctl] name("NoOp") {_output_shapes = []}
    return(%Identity) [%ctl {tfg.name = "StatefulPartitionedCall"}] : tensor<*xf32>
  }
}
