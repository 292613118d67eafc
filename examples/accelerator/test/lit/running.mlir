// RUN: model-runner %s --target systolic 2>&1 | filecheck %s
// RUN: sed 's/load target=32/load target=131071/' %s > %t.mlir
// RUN: not model-runner %t.mlir --target systolic 2>&1 | filecheck %s --check-prefixes=OUTSIDE

// Instructions written by hand run too: [1, 2] times [[3], [4]].
// CHECK-DAG: [11]
// CHECK-DAG: systolic (simulated): 219 cycles, 4 instructions
// OUTSIDE: error: instruction 1 writes bytes 131,071 to 131,072, outside the 131,072 of the scratchpad
builtin.module attributes {
  glow.interface = {inputs = [], outputs = [{name = "y", type = "int32", shape = [1]}]},
  systolic.layout = {inputs = [], outputs = [32], bytes = 64}
} {
  func.func @main_graph() {
    "systolic.data"() <{address = 0, value = dense<[1, 2, 3, 4]> : tensor<4xi8>}> : () -> ()
    systolic.load target=0 source=0 shape=[2] strides=[1]
    systolic.load target=32 source=2 shape=[2] strides=[1]
    systolic.multiply sums=64 data=0 weights=32 m=1 k=2 n=1 zero=0 signed=1 accumulate=0
    systolic.store target=32 source=64 shape=[4] strides=[1]
    func.return
  }
}
