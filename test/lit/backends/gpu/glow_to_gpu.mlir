// RUN: glow-opt %s --pass-pipeline='builtin.module(glow-to-gpu)' -o %t.mlir
// RUN: filecheck %s < %t.mlir
// The stage parses back, and the pipeline leaves it as it is.
// RUN: glow-opt %t.mlir --pass-pipeline='builtin.module(glow-to-gpu)' | filecheck %s
// RUN: glow-opt %s --pass-pipeline='builtin.module(glow-to-gpu{opt-level=0})' | filecheck %s --check-prefix=PLAIN

!x = tensor<32x32xf32>

// CHECK: memref.global "private" @arena : memref<4096xi8>
// CHECK: func.func @main_graph
// CHECK-COUNT-2: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: gpu.module @kernels
// CHECK-NOT: {{linalg\.|math\.exp}}
// PLAIN-COUNT-8: gpu.launch_func
// PLAIN-NOT: {{gpu\.barrier|gpu\.shuffle}}
func.func @main_graph(%x: !x) -> !x {
  %w = onnx.Constant dense<0.5> : !x
  %0 = "onnx.MatMul"(%x, %w) : (!x, !x) -> !x
  %1 = "onnx.Relu"(%0) : (!x) -> !x
  %2 = "onnx.Softmax"(%1) : (!x) -> !x
  func.return %2 : !x
}
