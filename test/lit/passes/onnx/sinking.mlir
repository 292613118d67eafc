// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(fold-constants))' | filecheck %s

!row = tensor<1x4xf32>
!any = tensor<*xf32>

// After the Flatten the ranks agree. An op that does not depend on the If stays outside, and so do later users.
// CHECK-LABEL: @until_the_ranks_agree(
// CHECK: onnx.Abs
// CHECK: onnx.If
// CHECK-COUNT-2: onnx.Flatten
// CHECK: (tensor<i1>) -> tensor<1x4xf32>
// CHECK-NEXT: onnx.Add
func.func @until_the_ranks_agree(%c: tensor<i1>, %x: !row) -> !any {
  %either = "onnx.If"(%c) ({
    %flat = "onnx.Squeeze"(%x) : (!row) -> !any
    onnx.Yield %flat : !any
  }, {
    onnx.Yield %x : !row
  }) : (tensor<i1>) -> !any
  %other = "onnx.Abs"(%x) : (!row) -> !any
  %0 = "onnx.Flatten"(%either) {axis = 0 : si64} : (!any) -> !any
  %y = "onnx.Add"(%other, %0) : (!any, !any) -> !any
  func.return %y : !any
}

// CHECK-LABEL: @no_users(
// CHECK: (tensor<i1>) -> tensor<*xf32>
// CHECK-NEXT: return
func.func @no_users(%c: tensor<i1>, %x: !row) -> !any {
  %either = "onnx.If"(%c) ({
    %flat = "onnx.Squeeze"(%x) : (!row) -> !any
    onnx.Yield %flat : !any
  }, {
    onnx.Yield %x : !row
  }) : (tensor<i1>) -> !any
  func.return %either : !any
}

// A subgraph holds onnx ops alone.
// CHECK-LABEL: @user_of_another_dialect(
// CHECK: (tensor<i1>) -> tensor<*xf32>
// CHECK-NEXT: tensor.cast
func.func @user_of_another_dialect(%c: tensor<i1>, %x: !row) -> !row {
  %either = "onnx.If"(%c) ({
    %flat = "onnx.Squeeze"(%x) : (!row) -> !any
    onnx.Yield %flat : !any
  }, {
    onnx.Yield %x : !row
  }) : (tensor<i1>) -> !any
  %y = tensor.cast %either : !any to !row
  func.return %y : !row
}
