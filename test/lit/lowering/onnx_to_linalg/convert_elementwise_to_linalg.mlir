// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(convert-elementwise-to-linalg))' | filecheck %s

// CHECK-LABEL: @tensors
// CHECK: linalg.generic {{.*}} ins(%a, %b :
// CHECK: arith.cmpf olt, {{.*}} : f32
// CHECK: } -> tensor<?xi1>
func.func @tensors(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xi1> {
  %0 = arith.cmpf olt, %a, %b : tensor<?xf32>
  return %0 : tensor<?xi1>
}

// CHECK-LABEL: @vectors
// CHECK-NEXT: math.exp %x : vector<4xf32>
func.func @vectors(%x: vector<4xf32>) -> vector<4xf32> {
  %0 = math.exp %x : vector<4xf32>
  return %0 : vector<4xf32>
}
