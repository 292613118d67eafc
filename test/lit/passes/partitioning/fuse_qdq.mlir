// RUN: glow-opt %s --split-input-file -p 'func.func(fuse-qdq)' | filecheck %s
// RUN: glow-opt %s --split-input-file -p 'func.func(fuse-qdq{grouped=true})' | filecheck %s --check-prefix=GROUPED
// GUARDS: passes/partitioning/fuse_qdq.py

// Saturation at the zero point is the Relu, and the bias is counted in steps of the sums.
// CHECK-LABEL: @layer
// CHECK: %[[BIAS:.*]] = onnx.Constant dense<[4, -8]> : tensor<2xi32>
// CHECK-NEXT: %[[Y:.*]] = "onnx.QLinearConv"(%x, {{.*}}, %[[BIAS]]) {strides = [2 : i64]}
// CHECK-NEXT: func.return %[[Y]]
func.func @layer(%x: tensor<1x1x4xui8>) -> tensor<1x2x2xui8> {
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %w = onnx.Constant dense<3> : tensor<2x1x1xi8>
  %bias = onnx.Constant dense<[1.0, -2.0]> : tensor<2xf32>
  %0 = "onnx.DequantizeLinear"(%x, %scale) : (tensor<1x1x4xui8>, tensor<f32>) -> tensor<1x1x4xf32>
  %1 = "onnx.DequantizeLinear"(%w, %scale) : (tensor<2x1x1xi8>, tensor<f32>) -> tensor<2x1x1xf32>
  %2 = "onnx.Conv"(%0, %1, %bias) {strides = [2]} : (tensor<1x1x4xf32>, tensor<2x1x1xf32>, tensor<2xf32>) -> tensor<1x2x2xf32>
  %3 = "onnx.Relu"(%2) : (tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %4 = "onnx.QuantizeLinear"(%3, %scale) : (tensor<1x2x2xf32>, tensor<f32>) -> tensor<1x2x2xui8>
  func.return %4 : tensor<1x2x2xui8>
}

// -----

// These codes reach below 0, so the Relu must stay, and the product gives its sums.
// CHECK-LABEL: @sums
// CHECK: "onnx.MatMulInteger"
// CHECK: "onnx.DequantizeLinear"{{.*}}(tensor<3x4xi32>, tensor<f32>)
// CHECK-NEXT: "onnx.Relu"
func.func @sums(%x: tensor<3x2xi8>) -> tensor<3x4xi8> {
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %zero = onnx.Constant dense<0> : tensor<i8>
  %w = onnx.Constant dense<3> : tensor<2x4xi8>
  %0 = "onnx.DequantizeLinear"(%x, %scale) : (tensor<3x2xi8>, tensor<f32>) -> tensor<3x2xf32>
  %1 = "onnx.DequantizeLinear"(%w, %scale) : (tensor<2x4xi8>, tensor<f32>) -> tensor<2x4xf32>
  %2 = "onnx.MatMul"(%0, %1) : (tensor<3x2xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
  %3 = "onnx.Relu"(%2) : (tensor<3x4xf32>) -> tensor<3x4xf32>
  %4 = "onnx.QuantizeLinear"(%3, %scale, %zero) : (tensor<3x4xf32>, tensor<f32>, tensor<i8>) -> tensor<3x4xi8>
  func.return %4 : tensor<3x4xi8>
}

// -----

// Scales along the sum cannot be applied after it.
// CHECK-LABEL: @scales_along_the_sum
// CHECK: "onnx.MatMul"
func.func @scales_along_the_sum(%x: tensor<3x2xi8>) -> tensor<3x4xf32> {
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %scales = onnx.Constant dense<[0.5, 2.0]> : tensor<2xf32>
  %w = onnx.Constant dense<3> : tensor<2x4xi8>
  %0 = "onnx.DequantizeLinear"(%x, %scale) : (tensor<3x2xi8>, tensor<f32>) -> tensor<3x2xf32>
  %1 = "onnx.DequantizeLinear"(%w, %scales) {axis = 0 : si64} : (tensor<2x4xi8>, tensor<2xf32>) -> tensor<2x4xf32>
  %2 = "onnx.MatMul"(%0, %1) : (tensor<3x2xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
  func.return %2 : tensor<3x4xf32>
}

// -----

!codes = tensor<2x2xi8>
!matrix = tensor<2x2xf32>
!number = tensor<f32>

// The data or the weights are not quantized, or the weights, their scale or their zero point are not constant.
// CHECK-LABEL: @not_constant
// CHECK-COUNT-5: "onnx.MatMul"
func.func @not_constant(%x: !codes, %real: !matrix, %given_scale: !number, %given_zero: tensor<i8>)
    -> (!matrix, !matrix, !matrix, !matrix, !matrix) {
  %scale = onnx.Constant dense<0.5> : !number
  %w = onnx.Constant dense<3> : !codes
  %data = "onnx.DequantizeLinear"(%x, %scale) : (!codes, !number) -> !matrix
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (!codes, !number) -> !matrix
  %scaled = "onnx.DequantizeLinear"(%w, %given_scale) : (!codes, !number) -> !matrix
  %shifted = "onnx.DequantizeLinear"(%w, %scale, %given_zero) : (!codes, !number, tensor<i8>) -> !matrix
  %0 = "onnx.MatMul"(%real, %weights) : (!matrix, !matrix) -> !matrix
  %1 = "onnx.MatMul"(%data, %real) : (!matrix, !matrix) -> !matrix
  %2 = "onnx.MatMul"(%data, %data) : (!matrix, !matrix) -> !matrix
  %3 = "onnx.MatMul"(%data, %scaled) : (!matrix, !matrix) -> !matrix
  %4 = "onnx.MatMul"(%data, %shifted) : (!matrix, !matrix) -> !matrix
  func.return %0, %1, %2, %3, %4 : !matrix, !matrix, !matrix, !matrix, !matrix
}

// The data has 16 bits, or a scale or a zero point that is not constant.
// CHECK-LABEL: @other_data
// CHECK-COUNT-3: "onnx.MatMul"
func.func @other_data(%x: !codes, %wide: tensor<2x2xi16>, %given_scale: !number, %given_zero: tensor<i8>)
    -> (!matrix, !matrix, !matrix) {
  %scale = onnx.Constant dense<0.5> : !number
  %w = onnx.Constant dense<3> : !codes
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (!codes, !number) -> !matrix
  %a = "onnx.DequantizeLinear"(%wide, %scale) : (tensor<2x2xi16>, !number) -> !matrix
  %b = "onnx.DequantizeLinear"(%x, %given_scale) : (!codes, !number) -> !matrix
  %c = "onnx.DequantizeLinear"(%x, %scale, %given_zero) : (!codes, !number, tensor<i8>) -> !matrix
  %0 = "onnx.MatMul"(%a, %weights) : (!matrix, !matrix) -> !matrix
  %1 = "onnx.MatMul"(%b, %weights) : (!matrix, !matrix) -> !matrix
  %2 = "onnx.MatMul"(%c, %weights) : (!matrix, !matrix) -> !matrix
  func.return %0, %1, %2 : !matrix, !matrix, !matrix
}

// The weights have a negative scale, 16 bits, or a batch.
// CHECK-LABEL: @other_weights
// CHECK-COUNT-3: "onnx.MatMul"
func.func @other_weights(%x: !codes) -> (!matrix, !matrix, tensor<3x2x2xf32>) {
  %scale = onnx.Constant dense<0.5> : !number
  %negative = onnx.Constant dense<-0.5> : !number
  %w = onnx.Constant dense<3> : !codes
  %wide = onnx.Constant dense<3> : tensor<2x2xi16>
  %batch = onnx.Constant dense<3> : tensor<3x2x2xi8>
  %data = "onnx.DequantizeLinear"(%x, %scale) : (!codes, !number) -> !matrix
  %a = "onnx.DequantizeLinear"(%w, %negative) : (!codes, !number) -> !matrix
  %b = "onnx.DequantizeLinear"(%wide, %scale) : (tensor<2x2xi16>, !number) -> !matrix
  %c = "onnx.DequantizeLinear"(%batch, %scale) : (tensor<3x2x2xi8>, !number) -> tensor<3x2x2xf32>
  %0 = "onnx.MatMul"(%data, %a) : (!matrix, !matrix) -> !matrix
  %1 = "onnx.MatMul"(%data, %b) : (!matrix, !matrix) -> !matrix
  %2 = "onnx.MatMul"(%data, %c) : (!matrix, tensor<3x2x2xf32>) -> tensor<3x2x2xf32>
  func.return %0, %1, %2 : !matrix, !matrix, tensor<3x2x2xf32>
}

// Only the first has a plain product and a constant bias. That follows the sums, although the result is quantized.
// CHECK-LABEL: @gemms
// CHECK: "onnx.MatMulInteger"
// CHECK: "onnx.Add"
// CHECK-COUNT-2: "onnx.Gemm"
func.func @gemms(%x: !codes, %given: tensor<2xf32>) -> (tensor<2x2xui8>, !matrix, !matrix) {
  %scale = onnx.Constant dense<0.5> : !number
  %w = onnx.Constant dense<3> : !codes
  %bias = onnx.Constant dense<1.0> : tensor<2xf32>
  %data = "onnx.DequantizeLinear"(%x, %scale) : (!codes, !number) -> !matrix
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (!codes, !number) -> !matrix
  %0 = "onnx.Gemm"(%data, %weights, %bias) : (!matrix, !matrix, tensor<2xf32>) -> !matrix
  %codes = "onnx.QuantizeLinear"(%0, %scale) : (!matrix, !number) -> tensor<2x2xui8>
  %1 = "onnx.Gemm"(%data, %weights, %given) : (!matrix, !matrix, tensor<2xf32>) -> !matrix
  %2 = "onnx.Gemm"(%data, %weights) {alpha = 2.0 : f32} : (!matrix, !matrix) -> !matrix
  func.return %codes, %1, %2 : tensor<2x2xui8>, !matrix, !matrix
}

// Only the first result is quantized as a QLinearMatMul would: the second has 16 bits, and the third is clipped.
// CHECK-LABEL: @results
// CHECK: "onnx.QLinearMatMul"
// CHECK-COUNT-2: "onnx.MatMulInteger"
func.func @results(%x: !codes) -> (tensor<2x2xui8>, tensor<2x2xi16>, tensor<2x2xui8>) {
  %scale = onnx.Constant dense<0.5> : !number
  %low = onnx.Constant dense<0.0> : !number
  %high = onnx.Constant dense<6.0> : !number
  %zero = onnx.Constant dense<0> : tensor<i16>
  %w = onnx.Constant dense<3> : !codes
  %data = "onnx.DequantizeLinear"(%x, %scale) : (!codes, !number) -> !matrix
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (!codes, !number) -> !matrix
  %a = "onnx.MatMul"(%data, %weights) : (!matrix, !matrix) -> !matrix
  %0 = "onnx.QuantizeLinear"(%a, %scale) : (!matrix, !number) -> tensor<2x2xui8>
  %b = "onnx.MatMul"(%data, %weights) : (!matrix, !matrix) -> !matrix
  %1 = "onnx.QuantizeLinear"(%b, %scale, %zero) : (!matrix, !number, tensor<i16>) -> tensor<2x2xi16>
  %c = "onnx.MatMul"(%data, %weights) : (!matrix, !matrix) -> !matrix
  %clipped = "onnx.Clip"(%c, %low, %high) : (!matrix, !number, !number) -> !matrix
  %2 = "onnx.QuantizeLinear"(%clipped, %scale) : (!matrix, !number) -> tensor<2x2xui8>
  func.return %0, %1, %2 : tensor<2x2xui8>, tensor<2x2xi16>, tensor<2x2xui8>
}

// CHECK-LABEL: @sums_may_overflow
// CHECK: "onnx.MatMul"
func.func @sums_may_overflow(%x: tensor<1x200000xi8>) -> tensor<1x1xf32> {
  %scale = onnx.Constant dense<0.5> : !number
  %w = onnx.Constant dense<127> : tensor<200000x1xi8>
  %data = "onnx.DequantizeLinear"(%x, %scale) : (tensor<1x200000xi8>, !number) -> tensor<1x200000xf32>
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (tensor<200000x1xi8>, !number) -> tensor<200000x1xf32>
  %0 = "onnx.MatMul"(%data, %weights) : (tensor<1x200000xf32>, tensor<200000x1xf32>) -> tensor<1x1xf32>
  func.return %0 : tensor<1x1xf32>
}

// CHECK-LABEL: @groups
// CHECK: "onnx.Conv"
// GROUPED-LABEL: @groups
// GROUPED: "onnx.ConvInteger"
func.func @groups(%x: tensor<1x2x4xi8>) -> tensor<1x2x4xf32> {
  %scale = onnx.Constant dense<0.5> : !number
  %w = onnx.Constant dense<3> : tensor<2x1x1xi8>
  %data = "onnx.DequantizeLinear"(%x, %scale) : (tensor<1x2x4xi8>, !number) -> tensor<1x2x4xf32>
  %weights = "onnx.DequantizeLinear"(%w, %scale) : (tensor<2x1x1xi8>, !number) -> tensor<2x1x1xf32>
  %0 = "onnx.Conv"(%data, %weights) {group = 2 : si64} : (tensor<1x2x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  func.return %0 : tensor<1x2x4xf32>
}
