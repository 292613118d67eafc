// RUN: glow-opt %s --strip-debuginfo --mlir-print-debuginfo | filecheck %s

// CHECK-NOT: strip_debuginfo.mlir
// CHECK: arith.addf
// CHECK-NOT: strip_debuginfo.mlir
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %x, %x : tensor<4xf32>
  %1 = arith.addf %0, %x : tensor<4xf32>
  return %1 : tensor<4xf32>
}
