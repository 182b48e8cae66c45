module {
  tfg.graph #tf_type.version<producer = 0, min_consumer = 0> {
    %ctl = NoOp name("refs") {_kinds = [!tf_type.f32ref, !tf_type.f64ref, !tf_type.int32ref, !tf_type.uint8ref, !tf_type.int16ref, !tf_type.int8ref, !tf_type.stringref, !tf_type.complex64ref, !tf_type.int64ref, !tf_type.boolref, !tf_type.qint8ref, !tf_type.quint8ref, !tf_type.qint32ref, !tf_type.bfloat16ref, !tf_type.qint16ref, !tf_type.quint16ref, !tf_type.uint16ref, !tf_type.complex128ref, !tf_type.halfref, !tf_type.resourceref, !tf_type.variantref, !tf_type.uint32ref, !tf_type.uint64ref, !tf_type.float8e5m2ref, !tf_type.float8e4m3fnref, !tf_type.float8e4m3fnuzref, !tf_type.float8e4m3b11fnuzref, !tf_type.float8e5m2fnuzref, !tf_type.int4ref, !tf_type.uint4ref, !tf_type.int2ref, !tf_type.uint2ref]}
  }
}
