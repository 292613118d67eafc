// RUN: glow-opt %s --pass-pipeline='builtin.module(declare-interface{cpu=icelake-server},convert-onnx-to-linalg,convert-to-channels-last,fuse-elementwise,fuse-epilogues,convert-to-winograd)' | filecheck %s

!image = tensor<1x64x30x30xf32>
!weights = tensor<64x64x3x3xf32>

// 7 by 7 tiles of 4x4 outputs. The activation runs inside the output transform.
// CHECK-LABEL: @large_image
// CHECK: } -> tensor<6x6x1x7x7x64xf32>
// CHECK: arith.constant dense_resource{{.*}} : tensor<6x6x64x64xf32>
// CHECK: "reduction"
// CHECK: math.tanh
// CHECK-NEXT: linalg.yield
// CHECK-NEXT: } -> tensor<1x7x4x7x4x64xf32>
func.func @large_image(%x: !image) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : !weights
  %0 = "onnx.Conv"(%x, %w) : (!image, !weights) -> tensor<*xf32>
  %1 = "onnx.Tanh"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  func.return %1 : tensor<*xf32>
}

// CHECK-LABEL: @strided
// CHECK-NOT: arith.select
func.func @strided(%x: !image) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : !weights
  %0 = "onnx.Conv"(%x, %w) {strides = [2, 2]} : (!image, !weights) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}

// The larger weights would take longer to fetch than the multiplications save.
// CHECK-LABEL: @small_image
// CHECK-NOT: arith.select
func.func @small_image(%x: tensor<1x64x6x6xf32>) -> tensor<*xf32> {
  %w = onnx.Constant dense<1.0> : !weights
  %0 = "onnx.Conv"(%x, %w) : (tensor<1x64x6x6xf32>, !weights) -> tensor<*xf32>
  func.return %0 : tensor<*xf32>
}
