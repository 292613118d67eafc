// RUN: glow-opt %s --split-input-file --pass-pipeline='prepare-decoder{max-length=32 chunk-length=8},fold-constants,convert-onnx-to-linalg,append-in-place' | filecheck %s
// RUN: glow-opt %s --split-input-file --append-in-place | filecheck %s --check-prefix=UNMARKED
// UNMARKED: @joined(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>)

// The new positions are written after the filled ones, and readers take a slice. Only the last logits are computed.
// Nothing masks a query's later tokens, so a step takes one.
// CHECK-LABEL: @joined(%{{.*}}: tensor<1xi64>, %{{.*}}: tensor<i64>, %{{.*}}: tensor<i64>,
// CHECK-SAME: %[[CACHE:.*]]: tensor<32x1x4xf32> {glow.cache}) -> (tensor<4xf32>, tensor<32x1x4xf32>)
// CHECK: cf.assert {{.*}}"the context is full: the cache holds 32 positions"
// CHECK: %[[LENGTH:.*]] = arith.index_cast {{.*}}glow.size = 31
// CHECK-NOT: tensor.concat
// CHECK: %[[NEXT:.*]] = tensor.insert_slice %{{.*}} into %[[CACHE]][%[[LENGTH]], 0, 0]
// CHECK: tensor.extract_slice %[[NEXT]][0, 0, 0]
// CHECK: math.tanh
// CHECK-NEXT: linalg.yield
// CHECK-NEXT: -> tensor<1x4xf32>
func.func @joined(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x4xf32>, tensor<?x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %rows = onnx.Constant dense<1.0> : tensor<4x4xf32>
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %x = "onnx.Gather"(%rows, %ids) : (tensor<4x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  %all = "onnx.ReduceSum"(%present, %axes) {keepdims = 0 : si64} : (tensor<?x1x4xf32>, tensor<1xi64>) -> tensor<1x4xf32>
  %sum = "onnx.Add"(%x, %all) : (tensor<?x4xf32>, tensor<1x4xf32>) -> tensor<?x4xf32>
  %logits = "onnx.Tanh"(%sum) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %logits, %present : tensor<?x4xf32>, tensor<?x1x4xf32>
}

// -----

// The result is more than a concatenation, so all of it is copied into the cache.
// CHECK-LABEL: @scaled(
// CHECK: tensor.concat
// CHECK: arith.negf
// CHECK: tensor.insert_slice %{{.*}} into %{{.*}}[0, 0, 0]
func.func @scaled(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x1x4xf32>, tensor<?x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %joined = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  %present = "onnx.Neg"(%joined) : (tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  return %new, %present : tensor<?x1x4xf32>, tensor<?x1x4xf32>
}

// -----

// A table of 20 positions limits the cache. The attention is causal, so a step takes a whole chunk.
// CHECK-LABEL: @limited(%{{.*}}: tensor<8xi64>, %{{.*}}: tensor<i64>, %{{.*}}: tensor<i64>,
// CHECK-SAME: tensor<1x1x20x4xf16> {glow.cache}
// The cache stays in half precision, and is not copied.
// CHECK-NOT: tensor.concat
// CHECK: func.return
func.func @limited(%ids: tensor<?x?xi64>, %places: tensor<?x?xi64>, %k: tensor<1x1x?x4xf16>, %v: tensor<1x1x?x4xf16>)
    -> (tensor<?x?x4xf16>, tensor<1x1x?x4xf16>, tensor<1x1x?x4xf16>) {
  %words = onnx.Constant dense<1.0> : tensor<4x4xf16>
  %table = onnx.Constant dense<2.0> : tensor<20x4xf16>
  %none = "onnx.NoValue"() {value} : () -> none
  %a = "onnx.Gather"(%words, %ids) : (tensor<4x4xf16>, tensor<?x?xi64>) -> tensor<?x?x4xf16>
  %b = "onnx.Gather"(%table, %places) : (tensor<20x4xf16>, tensor<?x?xi64>) -> tensor<?x?x4xf16>
  %0:3 = "onnx.Attention"(%a, %b, %b, %none, %k, %v) {is_causal = 1 : si64, q_num_heads = 1 : si64, kv_num_heads = 1 : si64}
      : (tensor<?x?x4xf16>, tensor<?x?x4xf16>, tensor<?x?x4xf16>, none, tensor<1x1x?x4xf16>, tensor<1x1x?x4xf16>)
      -> (tensor<?x?x4xf16>, tensor<1x1x?x4xf16>, tensor<1x1x?x4xf16>)
  return %0#0, %0#1, %0#2 : tensor<?x?x4xf16>, tensor<1x1x?x4xf16>, tensor<1x1x?x4xf16>
}

// -----

// The new positions come first, so nothing can stay where it is.
// CHECK-LABEL: @prepended(
// CHECK: tensor.concat
func.func @prepended(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x1x4xf32>, tensor<?x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %present = "onnx.Concat"(%new, %past) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  return %new, %present : tensor<?x1x4xf32>, tensor<?x1x4xf32>
}

// -----

// CHECK-LABEL: @three_parts(
// CHECK: tensor.concat
func.func @three_parts(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x1x4xf32>, tensor<?x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %present = "onnx.Concat"(%past, %new, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  return %new, %present : tensor<?x1x4xf32>, tensor<?x1x4xf32>
}

// -----

!cache = tensor<1x?x4xf32>

// The earlier positions lose their first one.
// CHECK-LABEL: @sliding(
// CHECK: tensor.concat
func.func @sliding(%ids: tensor<1x?xi64>, %past: !cache) -> (!cache, !cache) {
  %words = onnx.Constant dense<1.0> : tensor<4x4xf32>
  %one = onnx.Constant dense<1> : tensor<1xi64>
  %end = onnx.Constant dense<1000> : tensor<1xi64>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x4xf32>, tensor<1x?xi64>) -> !cache
  %kept = "onnx.Slice"(%past, %one, %end, %one) : (!cache, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> !cache
  %present = "onnx.Concat"(%kept, %new) {axis = 1 : si64} : (!cache, !cache) -> !cache
  return %new, %present : !cache, !cache
}

// -----

!cache = tensor<1x?x2x2xf32>

// The earlier positions are transposed in each step.
// CHECK-LABEL: @transposed(
// CHECK: tensor.concat
func.func @transposed(%ids: tensor<1x?xi64>, %past: !cache) -> (tensor<1x?x4xf32>, !cache) {
  %words = onnx.Constant dense<1.0> : tensor<4x4xf32>
  %keys = onnx.Constant dense<1.0> : tensor<4x2x2xf32>
  %logits = "onnx.Gather"(%words, %ids) : (tensor<4x4xf32>, tensor<1x?xi64>) -> tensor<1x?x4xf32>
  %new = "onnx.Gather"(%keys, %ids) : (tensor<4x2x2xf32>, tensor<1x?xi64>) -> !cache
  %turned = "onnx.Transpose"(%past) {perm = [0, 1, 3, 2]} : (!cache) -> !cache
  %present = "onnx.Concat"(%turned, %new) {axis = 1 : si64} : (!cache, !cache) -> !cache
  return %logits, %present : tensor<1x?x4xf32>, !cache
}
