// RUN: glow-opt %s --print-op-stats -o /dev/null 2>&1 | filecheck %s --check-prefix=TABLE
// RUN: glow-opt %s --print-op-stats=json -o /dev/null 2>&1 | filecheck %s --check-prefix=JSON

// TABLE: Operations encountered:
// TABLE: arith.addf , 2
// TABLE: func.return , 1
// JSON: "arith.addf": 2,
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %x, %x : tensor<4xf32>
  %1 = arith.addf %0, %x : tensor<4xf32>
  return %1 : tensor<4xf32>
}
