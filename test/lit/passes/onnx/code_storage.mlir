// RUN: glow-opt %s -p 'declare-interface{cpu=cascadelake},use-integer-products' | filecheck %s --check-prefix=VNNI
// RUN: glow-opt %s -p 'declare-interface{cpu=haswell},use-integer-products' | filecheck %s --check-prefix=AVX2
// RUN: glow-opt %s -p 'declare-interface{cpu=cortex-m4},use-integer-products' | filecheck %s --check-prefix=M4
// RUN: glow-opt %s -p 'declare-interface{cpu=cortex-m3},use-integer-products' | filecheck %s --check-prefix=M3

!codes = tensor<4x4xi8>
!sums = tensor<4x4xi32>
!image = tensor<1x2x4xi8>

// VNNI takes unsigned bytes, AVX2 16 bits and a Cortex-M4 signed bytes. A Cortex-M3 has no dot product.
// VNNI-LABEL: @main_graph(
// VNNI: "MatMulInteger", depth = 4 {{.*}} : (tensor<4x4xui8>,
// AVX2-LABEL: @main_graph(
// AVX2: "MatMulInteger", depth = 2 {{.*}} : (tensor<4x4xi16>,
// M4-LABEL: @main_graph(
// M4: "MatMulInteger", depth = 4 {{.*}} : (tensor<4x4xi8>,
// M3-LABEL: @main_graph(
// M3: "MatMulInteger"} : (tensor<4x4xi8>,
func.func @main_graph(%x: !codes, %w: !codes) -> !sums {
  %y = "onnx.MatMulInteger"(%x, %w) : (!codes, !codes) -> !sums
  func.return %y : !sums
}

// Only a convolution's weights have channels on their second axis.
// M4-LABEL: @one_column(
// M4: depth = 4
func.func private @one_column(%x: !codes, %w: tensor<4x1xi8>) -> tensor<4x1xi32> {
  %y = "onnx.MatMulInteger"(%x, %w) : (!codes, tensor<4x1xi8>) -> tensor<4x1xi32>
  func.return %y : tensor<4x1xi32>
}

// It sums over one channel, so it has no use for a dot product.
// AVX2-LABEL: @one_channel_in_each_group(
// AVX2: "ConvInteger", group = 2 : si64} : (tensor<1x2x4xui8>,
func.func private @one_channel_in_each_group(%x: !image, %w: tensor<2x1x1xi8>) -> tensor<1x2x4xi32> {
  %y = "onnx.ConvInteger"(%x, %w) {group = 2 : si64} : (!image, tensor<2x1x1xi8>) -> tensor<1x2x4xi32>
  func.return %y : tensor<1x2x4xi32>
}

// Padding two channels to four pays only with vectors.
// VNNI-LABEL: @few_channels(
// VNNI: depth = 4
// M4-LABEL: @few_channels(
// M4: "ConvInteger"} :
func.func private @few_channels(%x: !image, %w: tensor<2x2x1xi8>) -> tensor<1x2x4xi32> {
  %y = "onnx.ConvInteger"(%x, %w) : (!image, tensor<2x2x1xi8>) -> tensor<1x2x4xi32>
  func.return %y : tensor<1x2x4xi32>
}

// Its DequantizeLinear reads the copy too, so the codes are stored once.
// VNNI-LABEL: @another_reader(
// VNNI: %[[COPY:.*]] = "onnx.BitwiseXor"
// VNNI: "onnx.DequantizeLinear"(%[[COPY]],
func.func private @another_reader(%x: !codes, %w: !codes, %s: tensor<f32>) -> (!sums, tensor<4x4xf32>) {
  %y = "onnx.MatMulInteger"(%x, %w) : (!codes, !codes) -> !sums
  %0 = "onnx.DequantizeLinear"(%x, %s) : (!codes, tensor<f32>) -> tensor<4x4xf32>
  func.return %y, %0 : !sums, tensor<4x4xf32>
}

// VNNI-LABEL: @readers_without_one_zero_point(
// VNNI: "onnx.DequantizeLinear"(%x, %scales)
// VNNI: "onnx.Abs"(%x)
func.func private @readers_without_one_zero_point(%x: !codes, %w: !codes, %scales: tensor<4xf32>)
    -> (!sums, tensor<4x4xf32>, !codes) {
  %y = "onnx.MatMulInteger"(%x, %w) : (!codes, !codes) -> !sums
  %0 = "onnx.DequantizeLinear"(%x, %scales) : (!codes, tensor<4xf32>) -> tensor<4x4xf32>
  %1 = "onnx.Abs"(%x) : (!codes) -> !codes
  func.return %y, %0, %1 : !sums, tensor<4x4xf32>, !codes
}

// VNNI-LABEL: @data_is_also_weights(
// VNNI: "onnx.Custom"(%{{.*}}, %w,
// VNNI: "onnx.Custom"(%unsigned, %x,
func.func private @data_is_also_weights(%x: !codes, %w: !codes, %unsigned: tensor<4x4xui8>) -> (!sums, !sums) {
  %y = "onnx.MatMulInteger"(%x, %w) : (!codes, !codes) -> !sums
  %z = "onnx.MatMulInteger"(%unsigned, %x) : (tensor<4x4xui8>, !codes) -> !sums
  func.return %y, %z : !sums, !sums
}
