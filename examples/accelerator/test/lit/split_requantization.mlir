// RUN: glow-opt %s -p systolic-split-requantization | filecheck %s

// The three scales become one multiplier for each channel. The second product's weights are not constant, so it stays.
// CHECK: %[[SUMS:.*]] = "onnx.MatMulInteger"(%x, %w, %zero, %zero)
// CHECK: %[[MULTIPLIER:.*]] = onnx.Constant dense<[2.500000e-01, 2.000000e+00]>
// CHECK: "systolic.requantize"(%[[SUMS]], %{{.*}}, %[[MULTIPLIER]]) <{axis = 1 : i64, zero = 3 : i64, signed = 1 : i64}>
// CHECK: "onnx.QLinearMatMul"
func.func @layers(%x: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %scale = onnx.Constant dense<0.5> : tensor<f32>
  %scales = onnx.Constant dense<[0.25, 2.0]> : tensor<2xf32>
  %zero = onnx.Constant dense<3> : tensor<i8>
  %w = onnx.Constant dense<1> : tensor<2x2xi8>
  %0 = "onnx.QLinearMatMul"(%x, %scale, %zero, %w, %scales, %zero, %scale, %zero)
    : (tensor<2x2xi8>, tensor<f32>, tensor<i8>, tensor<2x2xi8>, tensor<2xf32>, tensor<i8>, tensor<f32>, tensor<i8>) -> tensor<2x2xi8>
  %1 = "onnx.QLinearMatMul"(%0, %scale, %zero, %x, %scale, %zero, %scale, %zero)
    : (tensor<2x2xi8>, tensor<f32>, tensor<i8>, tensor<2x2xi8>, tensor<f32>, tensor<i8>, tensor<f32>, tensor<i8>) -> tensor<2x2xi8>
  func.return %1 : tensor<2x2xi8>
}
