// RUN: glow-opt %s --split-input-file --verify-diagnostics \
// RUN:   -p 'convert-onnx-to-linalg,convert-linalg-to-systolic{scratchpad=15000}' | filecheck %s

// Only 32 rows fit at a time. The weights stay, while the data and the sums take their two buffers in turn.
// CHECK-LABEL: @rows
// CHECK: systolic.data
// CHECK-NEXT: systolic.load target=[[FIRST:[0-9]+]] source=0 shape=[32, 32] strides=[32, 1]
// CHECK-NEXT: systolic.load target=[[WEIGHTS:[0-9]+]]
// CHECK-NEXT: systolic.multiply sums={{[0-9]+}} data=[[FIRST]] weights=[[WEIGHTS]] m=32 k=32 n=32 zero=0 signed=1 accumulate=0
// CHECK-NEXT: systolic.store {{.*}} shape=[32, 32, 4] strides=[128, 4, 1]
// CHECK-NEXT: systolic.load target=1024 source=1024
// CHECK-NEXT: systolic.multiply sums={{[0-9]+}} data=1024 weights=[[WEIGHTS]]
func.func @rows(%x: tensor<64x32xi8>) -> tensor<64x32xi32> {
  %w = onnx.Constant dense<1> : tensor<32x32xi8>
  %0 = "onnx.MatMulInteger"(%x, %w) : (tensor<64x32xi8>, tensor<32x32xi8>) -> tensor<64x32xi32>
  func.return %0 : tensor<64x32xi32>
}

// -----

// The padding is filled with the zero point, and the strides of one load gather every window.
// CHECK-LABEL: @windows
// CHECK: "systolic.data"() <{address = [[ZERO:[0-9]+]] : i64, value = dense<7>
// CHECK-NEXT: systolic.move target={{[0-9]+}} source=[[ZERO]] shape=[49] target_strides=[1] source_strides=[0]
// CHECK-NEXT: systolic.move {{.*}} source=0 shape=[1, 1, 5, 5]
// CHECK: systolic.load {{.*}} shape=[3, 3, 3, 3] strides=[14, 2, 7, 1]
// CHECK: systolic.multiply {{.*}} m=9 k=9 n=2 zero=7 signed=0
func.func @windows(%x: tensor<1x1x5x5xui8>) -> tensor<1x2x3x3xi32> {
  %w = onnx.Constant dense<1> : tensor<2x1x3x3xi8>
  %zero = onnx.Constant dense<7> : tensor<ui8>
  %0 = "onnx.ConvInteger"(%x, %w, %zero) {pads = [1, 1, 1, 1], strides = [2, 2]}
    : (tensor<1x1x5x5xui8>, tensor<2x1x3x3xi8>, tensor<ui8>) -> tensor<1x2x3x3xi32>
  func.return %0 : tensor<1x2x3x3xi32>
}

// -----

func.func @depthwise(%x: tensor<1x2x4xi8>) -> tensor<1x2x2xi32> {
  %w = onnx.Constant dense<1> : tensor<2x1x3xi8>
  // expected-error @below {{is not a matrix product or a dense convolution}}
  %0 = "onnx.ConvInteger"(%x, %w) {group = 2 : si64} : (tensor<1x2x4xi8>, tensor<2x1x3xi8>) -> tensor<1x2x2xi32>
  func.return %0 : tensor<1x2x2xi32>
}

// -----

func.func @floats(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{has no instruction on the systolic chip}}
  %0 = "onnx.Exp"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  func.return %0 : tensor<4xf32>
}
