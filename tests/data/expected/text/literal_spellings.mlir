module {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0, bad_consumers = [2]> {
    %ctl = NoOp name("integers") {_bit = true, _hex = 31 : i64, _narrow = 3 : i32, _negative = -7 : i64, _untyped = 5 : i64}
    %ctl_0 = NoOp name("floats") {_bare_point = 1.000000e+00 : f32, _bits = 1.000000e+00 : f32, _exponent = 1.000000e+03 : f32, _untyped = 2.500000e+00 : f64}
    %ctl_1 = NoOp name("strings") {_escapes = "\22\0A\09\\A", _list = [unit, 1, 2.000000e+00], _raw = "gr\C3\B6\C3\9Fe", _unit}
    %ctl_2 = NoOp name("constants") {_bits = dense<[true, false]> : tensor<2xi1>, _empty = dense<> : tensor<0xf32>, _hex = dense<[1, 2]> : tensor<2xi16>, _hex_splat = dense<1.000000e+00> : tensor<4xf32>, _repeated = dense<3> : tensor<3xi32>, _spaced = dense<(1.000000e+00,-2.000000e+00)> : tensor<complex<f32>>, _wrapped = dense<-1> : tensor<i8>}
  }
}
