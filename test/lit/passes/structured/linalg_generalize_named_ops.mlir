// RUN: glow-opt %s --linalg-generalize-named-ops | filecheck %s

!t = tensor<4x4xf32>

// CHECK: linalg.generic {{.*}}"parallel", "parallel", "reduction"{{.*}} ins(%a, %b
// CHECK: arith.mulf
// CHECK: linalg.softmax
func.func @f(%a: !t, %b: !t) -> !t {
  %0 = linalg.matmul ins(%a, %b : !t, !t) outs(%a : !t) -> !t
  %1 = linalg.softmax dimension(1) ins(%0 : !t) outs(%a : !t) -> !t
  return %1 : !t
}
