// The alias that a block argument's location uses must be defined before the module.
#source = loc("loop.py":3:1 to :9)
module {
  tfg.func @f(%n: tensor<i32> {tfg.name = "n"}) {
    %for = ForRegion from %n to %n by %n {
    ^body(%i: tensor<i32> loc("index"(#source)), %i_ctl: !tf_type.control loc("index"(#source))):
      yield loc("end")
    } : (tensor<i32>, tensor<i32>, tensor<i32>) loc("loop")
    return loc(unknown)
  } loc(unknown)
} loc(unknown)
