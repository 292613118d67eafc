// RUN: glow-opt %s --pass-pipeline='builtin.module(convert-onnx-to-linalg,fuse-elementwise)' | filecheck %s

!row = tensor<8xf32>
!square = tensor<8x8xf32>

// Both users of the exponential end up in one op, which computes it once.
// CHECK-LABEL: @diamond
// CHECK: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: %[[E:.*]] = math.exp
// CHECK-NEXT: %[[T:.*]] = math.tanh %[[E]]
// CHECK-NEXT: arith.mulf %[[E]], %[[T]]
// CHECK-NOT: linalg.generic
func.func @diamond(%x: !row) -> !row {
  %0 = "onnx.Exp"(%x) : (!row) -> !row
  %1 = "onnx.Tanh"(%0) : (!row) -> !row
  %2 = "onnx.Mul"(%0, %1) : (!row, !row) -> !row
  func.return %2 : !row
}

// Fused, each exponential would be computed eight times.
// CHECK-LABEL: @broadcast
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @broadcast(%x: !row, %y: !square) -> !square {
  %0 = "onnx.Exp"(%x) : (!row) -> !row
  %1 = "onnx.Add"(%0, %y) : (!row, !square) -> !square
  func.return %1 : !square
}

// CHECK-LABEL: @also_returned
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
// CHECK-NOT: math.exp
func.func @also_returned(%x: !row) -> (!row, !row) {
  %0 = "onnx.Exp"(%x) : (!row) -> !row
  %1 = "onnx.Tanh"(%0) : (!row) -> !row
  func.return %0, %1 : !row, !row
}

// CHECK-LABEL: @before_matmul
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @before_matmul(%x: !square) -> !square {
  %0 = "onnx.Exp"(%x) : (!square) -> !square
  %1 = "onnx.MatMul"(%0, %x) : (!square, !square) -> !square
  func.return %1 : !square
}

// A broadcast goes into both users, and into a contraction too.
// CHECK-LABEL: @broadcast_is_free(
// CHECK-COUNT-2: ins(%x, %y :
func.func @broadcast_is_free(%x: !row, %y: !square) -> (!square, !square) {
  %shape = onnx.Constant dense<8> : tensor<2xi64>
  %0 = "onnx.Expand"(%x, %shape) : (!row, tensor<2xi64>) -> !square
  %1 = "onnx.Add"(%0, %y) : (!square, !square) -> !square
  %2 = "onnx.MatMul"(%0, %y) : (!square, !square) -> !square
  func.return %1, %2 : !square, !square
}

// CHECK-LABEL: @reduction(
// CHECK: arith.maximumf
// CHECK-NEXT: linalg.yield
// CHECK: math.exp
func.func @reduction(%x: !square) -> !row {
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %0 = "onnx.ReduceMax"(%x, %axes) {keepdims = 0 : si64} : (!square, tensor<1xi64>) -> !row
  %1 = "onnx.Exp"(%0) : (!row) -> !row
  func.return %1 : !row
}

// CHECK-LABEL: @two_users_stay_apart(
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @two_users_stay_apart(%x: !row) -> (!row, !row) {
  %0 = "onnx.Exp"(%x) : (!row) -> !row
  %1 = "onnx.Tanh"(%0) : (!row) -> !row
  %2 = "onnx.Neg"(%0) : (!row) -> !row
  func.return %1, %2 : !row, !row
}

// It reads each element once, but would no longer be a contraction.
// CHECK-LABEL: @before_a_product_with_a_vector(
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @before_a_product_with_a_vector(%x: !square, %v: !row) -> !row {
  %0 = "onnx.Exp"(%x) : (!square) -> !square
  %1 = "onnx.MatMul"(%0, %v) : (!square, !row) -> !row
  func.return %1 : !row
}

// CHECK-LABEL: @epilogue_before_a_reduction(
// CHECK: math.exp
// CHECK-NEXT: linalg.yield
func.func @epilogue_before_a_reduction(%x: !square) -> !row {
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %0 = "onnx.MatMul"(%x, %x) : (!square, !square) -> !square
  %1 = "onnx.Exp"(%0) : (!square) -> !square
  %2 = "onnx.ReduceMax"(%1, %axes) {keepdims = 0 : si64} : (!square, tensor<1xi64>) -> !row
  func.return %2 : !row
}

// CHECK-LABEL: @narrow_result_inside_an_epilogue(
// CHECK: arith.truncf
// CHECK-NEXT: arith.extf
func.func @narrow_result_inside_an_epilogue(%x: tensor<8x8xf64>) -> tensor<8x8xf64> {
  %0 = "onnx.MatMul"(%x, %x) : (tensor<8x8xf64>, tensor<8x8xf64>) -> tensor<8x8xf64>
  %1 = "onnx.Cast"(%0) {to = 1 : si64} : (tensor<8x8xf64>) -> !square
  %2 = "onnx.Cast"(%1) {to = 11 : si64} : (!square) -> tensor<8x8xf64>
  func.return %2 : tensor<8x8xf64>
}

// Both users of the narrow result end in one op, which is still the product's epilogue.
// CHECK-LABEL: @narrow_result_before_a_diamond(
// CHECK: arith.truncf
// CHECK-NEXT: math.exp
func.func @narrow_result_before_a_diamond(%x: tensor<8x8xf64>) -> !square {
  %0 = "onnx.MatMul"(%x, %x) : (tensor<8x8xf64>, tensor<8x8xf64>) -> tensor<8x8xf64>
  %1 = "onnx.Cast"(%0) {to = 1 : si64} : (tensor<8x8xf64>) -> !square
  %2 = "onnx.Exp"(%1) : (!square) -> !square
  %3 = "onnx.Mul"(%1, %2) : (!square, !square) -> !square
  func.return %3 : !square
}

// The addition is the epilogue of the deeper product, although the other comes later. That one stores f32 and not f64.
// CHECK-LABEL: @narrow_result_meets_a_deeper_product(
// CHECK: arith.truncf
// CHECK-NEXT: linalg.yield
// CHECK: math.exp
// CHECK-NEXT: arith.addf
func.func @narrow_result_meets_a_deeper_product(%x: !square, %y: tensor<8x8xf64>) -> !square {
  %0 = "onnx.MatMul"(%x, %x) : (!square, !square) -> !square
  %1 = "onnx.MatMul"(%0, %x) : (!square, !square) -> !square
  %2 = "onnx.Exp"(%1) : (!square) -> !square
  %3 = "onnx.MatMul"(%y, %y) : (tensor<8x8xf64>, tensor<8x8xf64>) -> tensor<8x8xf64>
  %4 = "onnx.Cast"(%3) {to = 1 : si64} : (tensor<8x8xf64>) -> !square
  %5 = "onnx.Add"(%2, %4) : (!square, !square) -> !square
  func.return %5 : !square
}

// A reduction is no epilogue of the product before it, so the cast after it has no reason to stay.
// CHECK-LABEL: @narrow_result_after_a_reduction(
// CHECK: arith.truncf
// CHECK-NEXT: arith.addf
func.func @narrow_result_after_a_reduction(%x: tensor<8x8xf64>, %y: !square, %v: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %0 = "onnx.MatMul"(%x, %x) : (tensor<8x8xf64>, tensor<8x8xf64>) -> tensor<8x8xf64>
  %1 = "onnx.ReduceMax"(%0, %axes) : (tensor<8x8xf64>, tensor<1xi64>) -> tensor<1x8xf64>
  %2 = "onnx.Cast"(%1) {to = 1 : si64} : (tensor<1x8xf64>) -> tensor<1x8xf32>
  %3 = "onnx.MatMul"(%y, %y) : (!square, !square) -> !square
  %4 = "onnx.MatMul"(%v, %3) : (tensor<1x8xf32>, !square) -> tensor<1x8xf32>
  %5 = "onnx.Add"(%2, %4) : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<1x8xf32>
  func.return %5 : tensor<1x8xf32>
}

// CHECK-LABEL: @nothing_to_fuse(
// CHECK-NEXT: linalg.add
func.func @nothing_to_fuse(%x: !row) -> !row {
  %0 = linalg.add ins(%x, %x : !row, !row) outs(%x : !row) -> !row
  func.return %0 : !row
}
