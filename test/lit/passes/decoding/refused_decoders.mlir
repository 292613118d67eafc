// RUN: not glow-opt %s --split-input-file --pass-pipeline='prepare-decoder,fold-constants,convert-onnx-to-linalg,append-in-place' 2>&1 | filecheck %s
// GUARDS: passes/decoding/append_in_place.py passes/decoding/prepare_decoder.py passes/decoding/roles.py

// CHECK: a decoder is made from a model, or from IR of the onnx stage
func.func @lowered(%ids: tensor<?xi64>) -> tensor<?xi64> {
  return %ids : tensor<?xi64>
}

// -----

// CHECK: a decoder is made from a model, or from IR of the onnx stage
func.func @two_blocks(%ids: tensor<?xi64>) -> tensor<?xi64> {
  %0 = "onnx.Neg"(%ids) : (tensor<?xi64>) -> tensor<?xi64>
  cf.br ^end
^end:
  return %0 : tensor<?xi64>
}

// -----

// CHECK: the model gives no logits, since it has no outputs
func.func @no_outputs(%ids: tensor<?xi64>) {
  %0 = "onnx.Neg"(%ids) : (tensor<?xi64>) -> tensor<?xi64>
  return
}

// -----

// CHECK: the model takes no tokens
func.func @no_tokens(%mask: tensor<?x?xf32>) -> tensor<f32> {
  %0 = "onnx.ReduceSum"(%mask) {keepdims = 0 : si64} : (tensor<?x?xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// CHECK: a decoder cannot supply the input 'arg0' (float32 [?, 4])
func.func @features(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %0 = "onnx.Neg"(%x) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// -----

// CHECK: a decoder cannot supply the input 'arg0' (int64 [?, ?, ?])
func.func @three_axes(%ids: tensor<?x?x?xi64>) -> tensor<?x?x?xf32> {
  %words = onnx.Constant dense<1.0> : tensor<4xf32>
  %0 = "onnx.Gather"(%words, %ids) : (tensor<4xf32>, tensor<?x?x?xi64>) -> tensor<?x?x?xf32>
  return %0 : tensor<?x?x?xf32>
}

// -----

// CHECK: the model has no cache
func.func @no_cache(%ids: tensor<?xi64>) -> tensor<?x4xf32> {
  %words = onnx.Constant dense<1.0> : tensor<4x4xf32>
  %0 = "onnx.Gather"(%words, %ids) : (tensor<4x4xf32>, tensor<?xi64>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// -----

// CHECK: a decoder needs 'arg0' to take one token of one sequence, and its sizes are fixed
func.func @fixed_tokens(%ids: tensor<3xi64>, %past: tensor<?x1x4xf32>) -> (tensor<3x1x4xf32>, tensor<?x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<3xi64>) -> tensor<3x1x4xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<3x1x4xf32>) -> tensor<?x1x4xf32>
  return %new, %present : tensor<3x1x4xf32>, tensor<?x1x4xf32>
}

// -----

// CHECK: the cache 'arg1' has the fixed length of [8, 1, 4], so it cannot grow
func.func @fixed_cache(%ids: tensor<1xi64>, %past: tensor<8x1x4xf32>) -> (tensor<1x1x4xf32>, tensor<9x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<1xi64>) -> tensor<1x1x4xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<8x1x4xf32>, tensor<1x1x4xf32>) -> tensor<9x1x4xf32>
  return %new, %present : tensor<1x1x4xf32>, tensor<9x1x4xf32>
}

// -----

// Only the length of the cache comes back.
// CHECK: the model takes the cache 'arg1', and no output gives it back with the new tokens
func.func @lost_cache(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x1x4xf32>, tensor<3xi64>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  %shape = "onnx.Shape"(%present) : (tensor<?x1x4xf32>) -> tensor<3xi64>
  return %new, %shape : tensor<?x1x4xf32>, tensor<3xi64>
}

// -----

// CHECK: the cache 'arg1' does not come back with just one more position for each new token
func.func @other_axis(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x1x4xf32>, tensor<1x?x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %joined = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  %present = "onnx.Transpose"(%joined) {perm = [1, 0, 2]} : (tensor<?x1x4xf32>) -> tensor<1x?x4xf32>
  return %new, %present : tensor<?x1x4xf32>, tensor<1x?x4xf32>
}

// -----

// CHECK: the cache 'arg1' does not come back with just one more position for each new token
func.func @other_rank(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x1x4xf32>, tensor<?x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %joined = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  %present = "onnx.Flatten"(%joined) : (tensor<?x1x4xf32>) -> tensor<?x4xf32>
  return %new, %present : tensor<?x1x4xf32>, tensor<?x4xf32>
}

// -----

// CHECK: the model gives no logits: they must be a row of floats
func.func @integer_logits(%ids: tensor<?xi64>, %past: tensor<?x1x4xi32>) -> (tensor<?x1x4xi32>, tensor<?x1x4xi32>) {
  %words = onnx.Constant dense<1> : tensor<4x1x4xi32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xi32>, tensor<?xi64>) -> tensor<?x1x4xi32>
  %present = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xi32>, tensor<?x1x4xi32>) -> tensor<?x1x4xi32>
  return %new, %present : tensor<?x1x4xi32>, tensor<?x1x4xi32>
}

// -----

// CHECK: the model gives no logits: they must be a row of floats
func.func @two_rows(%ids: tensor<?xi64>, %past: tensor<?x2x4xf32>) -> (tensor<?x2x4xf32>, tensor<?x2x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x2x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x2x4xf32>, tensor<?xi64>) -> tensor<?x2x4xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x2x4xf32>, tensor<?x2x4xf32>) -> tensor<?x2x4xf32>
  return %new, %present : tensor<?x2x4xf32>, tensor<?x2x4xf32>
}

// -----

// CHECK: the model gives no logits: they must be a row of floats
func.func @one_number_each(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?xf32>, tensor<?x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %scores = onnx.Constant dense<1.0> : tensor<4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %logits = "onnx.Gather"(%scores, %ids) : (tensor<4xf32>, tensor<?xi64>) -> tensor<?xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  return %logits, %present : tensor<?xf32>, tensor<?x1x4xf32>
}

// -----

// The open axis of this cache is taken to be a batch.
// CHECK: the cache 'arg1' has the fixed length of [?, 1, 4], so it cannot grow
func.func @only_a_batch(%ids: tensor<?xi64>, %past: tensor<?x1x4xf32>) -> (tensor<?x1x4xf32>, tensor<?x1x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %same = "onnx.Identity"(%past) : (tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  %present = "onnx.Concat"(%same, %new) {axis = 0 : si64} : (tensor<?x1x4xf32>, tensor<?x1x4xf32>) -> tensor<?x1x4xf32>
  return %new, %present : tensor<?x1x4xf32>, tensor<?x1x4xf32>
}

// -----

// Positions are integers, whatever the name says.
// CHECK: a decoder cannot supply the input 'position_scale' (float32 [4])
func.func @named_float(%x: tensor<4xf32> {onnx.name = "position_scale"}) -> tensor<4xf32> {
  %0 = "onnx.Neg"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// CHECK: a decoder cannot supply the input 'arg0'
func.func @sequence(%masks: !onnx.Seq<tensor<?x?xf32>>) -> tensor<i64> {
  %0 = "onnx.SequenceLength"(%masks) : (!onnx.Seq<tensor<?x?xf32>>) -> tensor<i64>
  return %0 : tensor<i64>
}

// -----

// CHECK: the cache 'arg1' does not come back with just one more position for each new token
func.func @widened(%ids: tensor<1x?xi64>, %past: tensor<1x?x4xf32>) -> (tensor<1x?x4xf32>, tensor<1x?x8xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x4xf32>, tensor<1x?xi64>) -> tensor<1x?x4xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 2 : si64} : (tensor<1x?x4xf32>, tensor<1x?x4xf32>) -> tensor<1x?x8xf32>
  return %new, %present : tensor<1x?x4xf32>, tensor<1x?x8xf32>
}
