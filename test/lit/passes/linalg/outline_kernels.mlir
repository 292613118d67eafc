// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(convert-onnx-to-linalg,fuse-epilogues,outline-kernels)' | filecheck %s

// CHECK-LABEL: @main_graph
// CHECK-NEXT: %[[Y:.*]] = func.call @contraction(%x)
// CHECK-NEXT: return %[[Y]]
// CHECK: func.func private @contraction({{.*}} attributes {glow.kernel}
// CHECK: linalg.fill
// CHECK: arith.mulf
// CHECK: math.tanh
func.func @main_graph(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = "onnx.MatMul"(%x, %x) : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = "onnx.Tanh"(%0) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  func.return %1 : tensor<8x8xf32>
}

// -----

// CHECK-LABEL: @on_memrefs
// CHECK-NEXT: linalg.fill
// CHECK-NOT: glow.kernel
func.func @on_memrefs(%zero: f32, %m: memref<8xf32>) {
  linalg.fill ins(%zero : f32) outs(%m : memref<8xf32>)
  func.return
}
