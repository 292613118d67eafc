// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(dce))' | filecheck %s

// CHECK-LABEL: @dead_chain
// CHECK-NEXT: return %x
func.func @dead_chain(%x: tensor<4xf32>, %zero: f32) -> tensor<4xf32> {
  %a = "onnx.Relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %b = linalg.fill ins(%zero : f32) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  func.return %x : tensor<4xf32>
}

// -----

// CHECK-LABEL: @effects_stay
// CHECK: linalg.fill
// CHECK: cf.assert
func.func @effects_stay(%m: memref<4xf32>, %zero: f32, %ok: i1) {
  linalg.fill ins(%zero : f32) outs(%m : memref<4xf32>)
  cf.assert %ok, "failed"
  func.return
}
