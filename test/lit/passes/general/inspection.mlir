// RUN: glow-opt %s --print-op-stats -o /dev/null 2>&1 | filecheck %s --check-prefix=TABLE
// RUN: glow-opt %s --print-op-stats=json -o /dev/null 2>&1 | filecheck %s --check-prefix=JSON
// RUN: glow-opt %s --view-op-graph=max-label-len=8 -o /dev/null 2>&1 | filecheck %s --check-prefix=GRAPH
// RUN: glow-opt %s --strip-debuginfo --mlir-print-debuginfo | filecheck %s --check-prefix=STRIPPED

// TABLE: Operations encountered:
// TABLE: arith.addf , 2
// TABLE: func.return , 1
// JSON: "arith.addf": 2,

// GRAPH: digraph G {
// GRAPH: v[[X:\d+]] [label = "arg0\ntensor<4..."];
// GRAPH: v[[FIRST:\d+]] [label = "arith.addf\ntensor<4...
// GRAPH: v[[SECOND:\d+]] [label = "arith.addf
// GRAPH: v[[X]] -> v[[FIRST]];
// GRAPH: v[[FIRST]] -> v[[SECOND]];

// STRIPPED-NOT: inspection.mlir
// STRIPPED: arith.addf
// STRIPPED-NOT: inspection.mlir
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %x, %x : tensor<4xf32>
  %1 = arith.addf %0, %x : tensor<4xf32>
  return %1 : tensor<4xf32>
}
