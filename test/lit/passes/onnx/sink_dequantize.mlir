// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(sink-dequantize))' | filecheck %s

!codes = tensor<1x2x4xui8>
!values = tensor<1x2x4xf32>
!scale = tensor<f32>
!flat = tensor<1x8xf32>

// CHECK-LABEL: @pooling
// CHECK-NEXT: %[[Y:.*]] = "onnx.MaxPool"(%x)
// CHECK-NEXT: return %[[Y]]
func.func @pooling(%x: !codes) -> tensor<1x2x3xui8> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.MaxPool"(%0) {kernel_shape = [2]} : (!values) -> tensor<1x2x3xf32>
  %2 = "onnx.QuantizeLinear"(%1, %s) : (tensor<1x2x3xf32>, !scale) -> tensor<1x2x3xui8>
  func.return %2 : tensor<1x2x3xui8>
}

// CHECK-LABEL: @concatenation
// CHECK: %[[OTHER:.*]] = "onnx.QuantizeLinear"(%other, %s)
// CHECK-NEXT: "onnx.Concat"(%x, %[[OTHER]])
func.func @concatenation(%x: !codes, %other: !values) -> tensor<2x2x4xui8> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Concat"(%0, %other) {axis = 0 : si64} : (!values, !values) -> tensor<2x2x4xf32>
  %2 = "onnx.QuantizeLinear"(%1, %s) : (tensor<2x2x4xf32>, !scale) -> tensor<2x2x4xui8>
  func.return %2 : tensor<2x2x4xui8>
}

// The greatest code would be the least value.
// CHECK-LABEL: @negative_scale
// CHECK: onnx.DequantizeLinear
// CHECK-NEXT: onnx.MaxPool
func.func @negative_scale(%x: !codes) -> tensor<1x2x3xf32> {
  %s = onnx.Constant dense<-0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.MaxPool"(%0) {kernel_shape = [2]} : (!values) -> tensor<1x2x3xf32>
  func.return %1 : tensor<1x2x3xf32>
}

// The padding is the zero point.
// CHECK-LABEL: @padding(
// CHECK: %z = onnx.Constant
// CHECK-NEXT: %[[ZERO:.*]] = onnx.Constant dense<7>
// CHECK-NEXT: "onnx.Pad"(%x, %pads, %[[ZERO]])
func.func @padding(%x: !codes, %pads: tensor<6xi64>) -> tensor<?x?x?xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %z = onnx.Constant dense<7> : tensor<ui8>
  %0 = "onnx.DequantizeLinear"(%x, %s, %z) : (!codes, !scale, tensor<ui8>) -> !values
  %1 = "onnx.Pad"(%0, %pads) : (!values, tensor<6xi64>) -> tensor<?x?x?xf32>
  func.return %1 : tensor<?x?x?xf32>
}

// The scales move to another axis. Constant codes keep one DequantizeLinear for all their users.
// CHECK-LABEL: @transposed_weights(
// CHECK: %[[W:.*]] = onnx.Constant dense<{{..}}1, 3], [2, 4]]>
// CHECK-NEXT: "onnx.DequantizeLinear"(%[[W]], %s) {axis = 0
// CHECK-NOT: onnx.DequantizeLinear
func.func @transposed_weights(%s: tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %w = onnx.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %0 = "onnx.DequantizeLinear"(%w, %s) : (tensor<2x2xi8>, tensor<2xf32>) -> tensor<2x2xf32>
  %1 = "onnx.Transpose"(%0) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = "onnx.Relu"(%1) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return %1, %2 : tensor<2x2xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: @transposed_data(
// CHECK: "onnx.Transpose"(%x)
// CHECK-NEXT: onnx.DequantizeLinear
func.func @transposed_data(%x: !codes) -> tensor<4x2x1xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Transpose"(%0) : (!values) -> tensor<4x2x1xf32>
  func.return %1 : tensor<4x2x1xf32>
}

// CHECK-LABEL: @a_copy_for_each_user(
// CHECK-COUNT-2: onnx.DequantizeLinear
func.func @a_copy_for_each_user(%x: !codes) -> (!values, !values) {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Relu"(%0) : (!values) -> !values
  func.return %0, %1 : !values, !values
}

// CHECK-LABEL: @no_codes(
// CHECK: onnx.Transpose
func.func @no_codes(%x: !values) -> tensor<4x2x1xf32> {
  %0 = "onnx.Transpose"(%x) : (!values) -> tensor<4x2x1xf32>
  func.return %0 : tensor<4x2x1xf32>
}

// In the following cases, the op after the DequantizeLinear still takes floats.

// CHECK-LABEL: @scale_is_an_input(
// CHECK: "onnx.Flatten"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @scale_is_an_input(%x: !codes, %s: !scale) -> !flat {
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Flatten"(%0) : (!values) -> !flat
  func.return %1 : !flat
}

// CHECK-LABEL: @zero_point_is_an_input(
// CHECK: "onnx.Flatten"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @zero_point_is_an_input(%x: !codes, %z: tensor<ui8>) -> !flat {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s, %z) : (!codes, !scale, tensor<ui8>) -> !values
  %1 = "onnx.Flatten"(%0) : (!values) -> !flat
  func.return %1 : !flat
}

// The code 0 stands for NaN, which is no least value.
// CHECK-LABEL: @infinite_scale(
// CHECK: "onnx.MaxPool"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @infinite_scale(%x: !codes) -> tensor<1x2x3xf32> {
  %s = onnx.Constant dense<0x7F800000> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.MaxPool"(%0) {kernel_shape = [2]} : (!values) -> tensor<1x2x3xf32>
  func.return %1 : tensor<1x2x3xf32>
}

// CHECK-LABEL: @a_scale_for_each_channel(
// CHECK: "onnx.Flatten"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @a_scale_for_each_channel(%x: !codes) -> !flat {
  %s = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, tensor<2xf32>) -> !values
  %1 = "onnx.Flatten"(%0) : (!values) -> !flat
  func.return %1 : !flat
}

// After the Expand, one block would no longer cover the axis.
// CHECK-LABEL: @blocks(
// CHECK: "onnx.Expand"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @blocks(%x: tensor<1xui8>, %shape: tensor<1xi64>) -> tensor<?xf32> {
  %s = onnx.Constant dense<0.5> : tensor<1xf32>
  %0 = "onnx.DequantizeLinear"(%x, %s) {axis = 0 : si64, block_size = 2 : si64}
      : (tensor<1xui8>, tensor<1xf32>) -> tensor<1xf32>
  %1 = "onnx.Expand"(%0, %shape) : (tensor<1xf32>, tensor<1xi64>) -> tensor<?xf32>
  func.return %1 : tensor<?xf32>
}

// The verifier lets this scale pass, since the zero point has no rank.
// CHECK-LABEL: @scale_of_higher_rank(
// CHECK: "onnx.Transpose"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @scale_of_higher_rank(%s: tensor<2x4xf32>, %z: tensor<*xui8>) -> tensor<4x2x1xf32> {
  %x = onnx.Constant dense<1> : !codes
  %0 = "onnx.DequantizeLinear"(%x, %s, %z) : (!codes, tensor<2x4xf32>, tensor<*xui8>) -> !values
  %1 = "onnx.Transpose"(%0) {perm = [2, 1, 0]} : (!values) -> tensor<4x2x1xf32>
  func.return %1 : tensor<4x2x1xf32>
}

// CHECK-LABEL: @one_zero_point_for_several_scales(
// CHECK: "onnx.Transpose"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @one_zero_point_for_several_scales(%s: tensor<2xf32>, %z: tensor<ui8>) -> tensor<4x2x1xf32> {
  %x = onnx.Constant dense<1> : !codes
  %0 = "onnx.DequantizeLinear"(%x, %s, %z) : (!codes, tensor<2xf32>, tensor<ui8>) -> !values
  %1 = "onnx.Transpose"(%0) : (!values) -> tensor<4x2x1xf32>
  func.return %1 : tensor<4x2x1xf32>
}

// CHECK-LABEL: @half_values(
// CHECK: "onnx.Flatten"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @half_values(%x: !codes) -> tensor<1x8xf16> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) {output_dtype = 10 : si64} : (!codes, !scale) -> tensor<1x2x4xf16>
  %1 = "onnx.Flatten"(%0) : (tensor<1x2x4xf16>) -> tensor<1x8xf16>
  func.return %1 : tensor<1x8xf16>
}

// CHECK-LABEL: @half_scale(
// CHECK: "onnx.Flatten"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @half_scale(%x: !codes) -> !flat {
  %s = onnx.Constant dense<0.5> : tensor<f16>
  %0 = "onnx.DequantizeLinear"(%x, %s) {output_dtype = 1 : si64} : (!codes, tensor<f16>) -> !values
  %1 = "onnx.Flatten"(%0) : (!values) -> !flat
  func.return %1 : !flat
}

// CHECK-LABEL: @float_codes(
// CHECK: "onnx.Flatten"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @float_codes(%x: tensor<1x2x4xf8E4M3FN>) -> !flat {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (tensor<1x2x4xf8E4M3FN>, !scale) -> !values
  %1 = "onnx.Flatten"(%0) : (!values) -> !flat
  func.return %1 : !flat
}

// CHECK-LABEL: @codes_of_unknown_rank(
// CHECK: "onnx.Flatten"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @codes_of_unknown_rank(%x: tensor<*xui8>) -> !flat {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (tensor<*xui8>, !scale) -> !values
  %1 = "onnx.Flatten"(%0) : (!values) -> !flat
  func.return %1 : !flat
}

// CHECK-LABEL: @result_of_unknown_rank(
// CHECK: "onnx.Transpose"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @result_of_unknown_rank() -> tensor<*xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %x = onnx.Constant dense<1> : !codes
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Transpose"(%0) : (!values) -> tensor<*xf32>
  func.return %1 : tensor<*xf32>
}

// CHECK-LABEL: @pooling_with_indices(
// CHECK: "onnx.MaxPool"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @pooling_with_indices(%x: !codes) -> (tensor<1x2x3xf32>, tensor<1x2x3xi64>) {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1, %indices = "onnx.MaxPool"(%0) {kernel_shape = [2]} : (!values) -> (tensor<1x2x3xf32>, tensor<1x2x3xi64>)
  func.return %1, %indices : tensor<1x2x3xf32>, tensor<1x2x3xi64>
}

// CHECK-LABEL: @pooling_of_wide_codes(
// CHECK: "onnx.MaxPool"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @pooling_of_wide_codes(%x: tensor<1x2x4xi16>) -> tensor<1x2x3xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (tensor<1x2x4xi16>, !scale) -> !values
  %1 = "onnx.MaxPool"(%0) {kernel_shape = [2]} : (!values) -> tensor<1x2x3xf32>
  func.return %1 : tensor<1x2x3xf32>
}

// CHECK-LABEL: @padding_with_another_value(
// CHECK: "onnx.Pad"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @padding_with_another_value(%x: !codes, %pads: tensor<6xi64>) -> tensor<?x?x?xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Pad"(%0, %pads, %s) : (!values, tensor<6xi64>, !scale) -> tensor<?x?x?xf32>
  func.return %1 : tensor<?x?x?xf32>
}

// CHECK-LABEL: @interpolation(
// CHECK: "onnx.Resize"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @interpolation(%x: !codes, %factors: tensor<3xf32>) -> tensor<?x?x?xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %none = "onnx.NoValue"() {value} : () -> none
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Resize"(%0, %none, %factors) {mode = "linear"} : (!values, none, tensor<3xf32>) -> tensor<?x?x?xf32>
  func.return %1 : tensor<?x?x?xf32>
}

// CHECK-LABEL: @extrapolation(
// CHECK: "onnx.Resize"{{.*}} : ({{[^,]*}}xf{{16|32}}>
func.func @extrapolation(%x: !codes, %roi: tensor<6xf32>, %factors: tensor<3xf32>) -> tensor<?x?x?xf32> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.Resize"(%0, %roi, %factors) {coordinate_transformation_mode = "tf_crop_and_resize"}
      : (!values, tensor<6xf32>, tensor<3xf32>) -> tensor<?x?x?xf32>
  func.return %1 : tensor<?x?x?xf32>
}

// In the following cases, the two ops do not cancel.

// CHECK-LABEL: @another_scale(
// CHECK: onnx.QuantizeLinear
func.func @another_scale(%x: !codes) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %other = onnx.Constant dense<0.25> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %other) : (!values, !scale) -> !codes
  func.return %1 : !codes
}

// CHECK-LABEL: @another_zero_point(
// CHECK: onnx.QuantizeLinear
func.func @another_zero_point(%x: !codes) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %z = onnx.Constant dense<7> : tensor<ui8>
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s, %z) : (!values, !scale, tensor<ui8>) -> !codes
  func.return %1 : !codes
}

// CHECK-LABEL: @another_type(
// CHECK: onnx.QuantizeLinear
func.func @another_type(%x: tensor<1x2x4xi8>) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (tensor<1x2x4xi8>, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!values, !scale) -> !codes
  func.return %1 : !codes
}

// CHECK-LABEL: @division_in_half_precision(
// CHECK: onnx.QuantizeLinear
func.func @division_in_half_precision(%x: !codes) -> !codes {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, !scale) -> !values
  %1 = "onnx.QuantizeLinear"(%0, %s) {precision = 10 : si64} : (!values, !scale) -> !codes
  func.return %1 : !codes
}

// In the following cases, the QuantizeLinear does not rise.

// CHECK-LABEL: @floats_have_another_user(
// CHECK: "onnx.QuantizeLinear"(%0,
func.func @floats_have_another_user(%x: !values) -> (!flat, tensor<1x8xui8>) {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.Flatten"(%x) : (!values) -> !flat
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!flat, !scale) -> tensor<1x8xui8>
  func.return %0, %1 : !flat, tensor<1x8xui8>
}

// CHECK-LABEL: @a_scale_for_each_column(
// CHECK: "onnx.QuantizeLinear"(%0,
func.func @a_scale_for_each_column(%x: !values, %s: tensor<8xf32>) -> tensor<1x8xui8> {
  %0 = "onnx.Flatten"(%x) : (!values) -> !flat
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!flat, tensor<8xf32>) -> tensor<1x8xui8>
  func.return %1 : tensor<1x8xui8>
}

// CHECK-LABEL: @a_scale_for_each_block(
// CHECK: "onnx.QuantizeLinear"(%0,
func.func @a_scale_for_each_block(%x: !values, %s: tensor<1x2xf32>) -> tensor<1x8xui8> {
  %0 = "onnx.Flatten"(%x) : (!values) -> !flat
  %1 = "onnx.QuantizeLinear"(%0, %s) {block_size = 4 : si64} : (!flat, tensor<1x2xf32>) -> tensor<1x8xui8>
  func.return %1 : tensor<1x8xui8>
}

// CHECK-LABEL: @floats_of_unknown_rank(
// CHECK: "onnx.QuantizeLinear"(%0,
func.func @floats_of_unknown_rank(%x: tensor<*xf32>) -> tensor<1x8xui8> {
  %s = onnx.Constant dense<0.5> : !scale
  %0 = "onnx.Flatten"(%x) : (tensor<*xf32>) -> !flat
  %1 = "onnx.QuantizeLinear"(%0, %s) : (!flat, !scale) -> tensor<1x8xui8>
  func.return %1 : tensor<1x8xui8>
}
