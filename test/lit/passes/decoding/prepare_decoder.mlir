// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='prepare-decoder{max-length=32}' | filecheck %s
// GUARDS: passes/decoding/roles.py

// The tokens and the cache stay, for one sequence. The mask and the positions come from their lengths.
// CHECK: glow.decoding = {max_length = 32 : i64, chunk_length = 256 : i64}
// CHECK: @main(%[[IDS:.*]]: tensor<1x?xi64>, %[[PAST:.*]]: tensor<?x?x4xf32>) -> (tensor<?x?x4xf32>
// CHECK: %[[COUNT:.*]] = "onnx.Shape"(%[[IDS]])
// CHECK: %[[LENGTH:.*]] = "onnx.Shape"(%[[PAST]])
// CHECK: %[[TOTAL:.*]] = "onnx.Add"(%[[LENGTH]], %[[COUNT]])
// CHECK: "onnx.Expand"(%{{.*}}, %[[TOTAL]])
// CHECK: "onnx.Range"
func.func @main(%mask: tensor<?x?xi64>, %ids: tensor<?x?xi64>, %places: tensor<?x?xi64>, %past: tensor<?x?x4xf32>, %unused: tensor<3xf32>)
    -> (tensor<?x?x4xf32>, tensor<?x?x4xf32>, tensor<?x?xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x4xf32>
  %table = onnx.Constant dense<2.0> : tensor<9x4xf32>
  %a = "onnx.Gather"(%words, %ids) : (tensor<4x4xf32>, tensor<?x?xi64>) -> tensor<?x?x4xf32>
  %b = "onnx.Gather"(%table, %places) : (tensor<9x4xf32>, tensor<?x?xi64>) -> tensor<?x?x4xf32>
  %new = "onnx.Add"(%a, %b) : (tensor<?x?x4xf32>, tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
  %present = "onnx.Concat"(%past, %new) {axis = 1 : si64} : (tensor<?x?x4xf32>, tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
  %seen = "onnx.Cast"(%mask) {to = 1 : si64} : (tensor<?x?xi64>) -> tensor<?x?xf32>
  return %new, %present, %seen : tensor<?x?x4xf32>, tensor<?x?x4xf32>, tensor<?x?xf32>
}

// -----

// A merged model keeps the branch that has the cache.
// CHECK-LABEL: @merged(%{{.*}}: tensor<?xi64>, %{{.*}}: tensor<?x?x4xf32>)
// CHECK-NOT: onnx.If
// CHECK: onnx.Concat
func.func @merged(%ids: tensor<?xi64>, %past: tensor<?x?x4xf32>, %has_past: tensor<1xi1>) -> (tensor<?x1x4xf32>, tensor<?x?x4xf32>) {
  %words = onnx.Constant dense<1.0> : tensor<4x1x4xf32>
  %new = "onnx.Gather"(%words, %ids) : (tensor<4x1x4xf32>, tensor<?xi64>) -> tensor<?x1x4xf32>
  %present = "onnx.If"(%has_past) ({
    %joined = "onnx.Concat"(%past, %new) {axis = 0 : si64} : (tensor<?x?x4xf32>, tensor<?x1x4xf32>) -> tensor<?x?x4xf32>
    onnx.Yield %joined : tensor<?x?x4xf32>
  }, {
    onnx.Yield %new : tensor<?x1x4xf32>
  }) : (tensor<1xi1>) -> tensor<?x?x4xf32>
  return %new, %present : tensor<?x1x4xf32>, tensor<?x?x4xf32>
}
