// RUN: glow-opt %s --glow-to-llvm --stop-after=convert-onnx-to-linalg | filecheck %s
// RUN: glow-opt %s --convert-onnx-to-linalg --mlir-print-local-scope | filecheck %s --check-prefix=LOCAL
// RUN: not glow-opt %s --cse --stop-after=bufferize 2>&1 | filecheck %s --check-prefix=ABSENT

// A map is printed once, under an alias, and an integer constant is named for its value.
// CHECK: #map = affine_map<(d0) -> (d0)>
// CHECK-NOT: affine_map
// CHECK: %c0 = arith.constant 0 : index
// CHECK: indexing_maps = [#map, #map]
// CHECK-NOT: glow.kernel
// LOCAL-NOT: #map
// LOCAL: indexing_maps = [affine_map<(d0) -> (d0)>,
// ABSENT: error: {{.*}}bufferize
func.func @main_graph(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "onnx.Exp"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
