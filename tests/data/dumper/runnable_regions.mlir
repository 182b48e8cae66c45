// Every kind of region, each capturing outer values. For n = 3 and x = 2, `result` is -(2^4 + 3 * 2) * 2 = -44.
module {
  tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
    %n, %c0 = Placeholder name("n") {dtype = i32} : () -> (tensor<i32>)
    %x, %c1 = Placeholder name("x") {dtype = f32} : () -> (tensor<f32>)
    %zero, %c2 = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<i32>)
    %one, %c3 = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<i32>)
    %power:2, %c4 = WhileRegion(%zero, %x) {
    ^test(%i: tensor<i32>, %p: tensor<f32>, %ic: !tf_type.control, %pc: !tf_type.control):
      %go, %c = Less(%i, %n) name("go") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
      condition %go : tensor<i1> (%i, %p) : tensor<i32>, tensor<f32>
    } do {
    ^step(%i: tensor<i32>, %p: tensor<f32>, %ic: !tf_type.control, %pc: !tf_type.control):
      %next, %c = AddV2(%i, %one) name("next") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i32>)
      %times, %d = Mul(%p, %x) [%c1] name("times") {T = f32} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      yield(%next, %times) [%d] : tensor<i32>, tensor<f32>
    } {_mlir_name = "power", parallel_iterations = 1} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
    %sum, %c5 = ForRegion(%power#1) from %zero to %n by %one {
    ^body(%i: tensor<i32>, %s: tensor<f32>, %ic: !tf_type.control, %sc: !tf_type.control):
      %more, %c = AddV2(%s, %x) name("more") {T = f32} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      yield(%more) : tensor<f32>
    } {_mlir_name = "sum"} : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<f32>) -> (tensor<f32>)
    %odd, %c6 = Greater(%n, %one) name("many") {T = i32} : (tensor<i32>, tensor<i32>) -> (tensor<i1>)
    %result, %c7 = CaseRegion %one {
      yield(%x) : tensor<f32>
    }, {
      %signed, %c = StatelessIfRegion %odd then {
        %negated, %d = Neg(%sum) name("negated") {T = f32} : (tensor<f32>) -> (tensor<f32>)
        yield(%negated) : tensor<f32>
      } else {
        yield(%sum) : tensor<f32>
      } {_mlir_name = "sign"} : (tensor<i1>) -> tensor<f32>
      %scaled, %e = Mul(%signed, %x) name("scaled") {T = f32} : (tensor<f32>, tensor<f32>) -> (tensor<f32>)
      yield(%scaled) : tensor<f32>
    } {_mlir_name = "result"} : (tensor<i32>) -> tensor<f32>
  }
}
