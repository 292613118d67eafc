// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(sink-scalars)' | filecheck %s

#same = affine_map<(i) -> (i)>

// CHECK-LABEL: @scale
// CHECK-NOT: tensor.extract
// CHECK: arith.constant 2.0
// CHECK: linalg.generic
// CHECK: tensor.extract
// CHECK-NOT: arith.constant
// CHECK: linalg.yield
func.func @scale(%x: tensor<8xf32>, %scale: tensor<f32>) -> tensor<8xf32> {
  %s = tensor.extract %scale[] : tensor<f32>
  %two = arith.constant 2.0 : f32
  %e = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%e : tensor<8xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %product = arith.mulf %a, %s : f32
    %sum = arith.addf %product, %two : f32
    linalg.yield %sum : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @check
// CHECK: %[[FLAG:.*]] = linalg.generic
// CHECK: arith.cmpf
// CHECK: linalg.fill
// CHECK: %[[PASSED:.*]] = tensor.extract %[[FLAG]][]
// CHECK-NEXT: cf.assert %[[PASSED]]
// CHECK-NEXT: func.return
func.func @check(%scale: tensor<f32>) -> tensor<8xf32> {
  %s = tensor.extract %scale[] : tensor<f32>
  %zero = arith.constant 0.0 : f32
  %positive = arith.cmpf ogt, %s, %zero : f32
  cf.assert %positive, "the scale must be positive"
  %e = tensor.empty() : tensor<8xf32>
  %0 = linalg.fill ins(%zero : f32) outs(%e : tensor<8xf32>) -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}
