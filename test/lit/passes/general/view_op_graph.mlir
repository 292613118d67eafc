// RUN: glow-opt %s --view-op-graph=max-label-len=8 -o /dev/null 2>&1 | filecheck %s
// RUN: glow-opt %s --view-op-graph='print-control-flow-edges print-result-types=false' -o /dev/null 2>&1 | filecheck %s --check-prefix=FLOW

// CHECK: digraph G {
// CHECK: v[[X:\d+]] [label = "arg0\ntensor<4..."];
// CHECK: v[[FIRST:\d+]] [label = "arith.addf\ntensor<4...
// CHECK: v[[SECOND:\d+]] [label = "arith.addf
// CHECK: v[[X]] -> v[[FIRST]];
// CHECK: v[[FIRST]] -> v[[SECOND]];
// CHECK-NOT: dashed
// FLOW: [label = "arg0"];
// FLOW-NOT: cluster
// FLOW: [style = dashed];
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %x, %x : tensor<4xf32>
  %1 = arith.addf %0, %x : tensor<4xf32>
  return %1 : tensor<4xf32>
}
