// RUN: glow-opt %s --canonicalize | filecheck %s

// CHECK-LABEL: @inserted(
// CHECK: %[[OTHER:\w+]] = tensor.extract_slice %{{\w+}}[%j]
// CHECK: %[[ELSEWHERE:\w+]] = tensor.extract %{{\w+}}[%j]
// CHECK: return %part, %[[OTHER]], %f, %[[ELSEWHERE]]
func.func @inserted(%x: tensor<8xf32>, %part: tensor<2xf32>, %f: f32, %i: index, %j: index) -> (tensor<2xf32>, tensor<2xf32>, f32, f32) {
  %y = tensor.insert_slice %part into %x[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %0 = tensor.extract_slice %y[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %1 = tensor.extract_slice %y[%j] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %z = tensor.insert %f into %x[%i] : tensor<8xf32>
  %2 = tensor.extract %z[%i] : tensor<8xf32>
  %3 = tensor.extract %z[%j] : tensor<8xf32>
  return %0, %1, %2, %3 : tensor<2xf32>, tensor<2xf32>, f32, f32
}

// Only the first index is known and within bounds.
// CHECK-LABEL: @elements(
// CHECK: %[[SEVEN:\w+]] = arith.constant 7 : i32
// CHECK-COUNT-4: tensor.extract
// CHECK-NEXT: return %[[SEVEN]],
func.func @elements(%x: tensor<2xi32>, %y: tensor<?xi32>, %i: index) -> (i32, i32, i32, i32, i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %table = arith.constant dense<[5, 7]> : tensor<2xi32>
  %0 = tensor.extract %table[%c1] : tensor<2xi32>
  %1 = tensor.extract %table[%c2] : tensor<2xi32>
  %2 = tensor.extract %table[%i] : tensor<2xi32>
  %3 = tensor.extract %x[%c1] : tensor<2xi32>
  %4 = tensor.extract %y[%c1] : tensor<?xi32>
  return %0, %1, %2, %3, %4 : i32, i32, i32, i32, i32
}

// CHECK-LABEL: @lists(
// CHECK: arith.constant dense<5> : tensor<2x1xi32>
// CHECK: tensor.from_elements %five, %x
// CHECK-NEXT: tensor.splat %x
// CHECK-NEXT: tensor.splat %five[%n]
func.func @lists(%x: i32, %n: index) -> (tensor<2x1xi32>, tensor<2xi32>, tensor<2xi32>, tensor<?xi32>) {
  %five = arith.constant 5 : i32
  %list = tensor.from_elements %five, %five : tensor<2xi32>
  %0 = tensor.expand_shape %list [[0, 1]] output_shape [2, 1] : tensor<2xi32> into tensor<2x1xi32>
  %1 = tensor.from_elements %five, %x : tensor<2xi32>
  %2 = tensor.splat %x : tensor<2xi32>
  %3 = tensor.splat %five[%n] : tensor<?xi32>
  return %0, %1, %2, %3 : tensor<2x1xi32>, tensor<2xi32>, tensor<2xi32>, tensor<?xi32>
}

// CHECK-LABEL: @taken_in_another_shape(
// CHECK: tensor.extract_slice
func.func @taken_in_another_shape(%x: tensor<4x2xf32>, %row: tensor<2xf32>) -> tensor<1x2xf32> {
  %y = tensor.insert_slice %row into %x[1, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<4x2xf32>
  %0 = tensor.extract_slice %y[1, 0] [1, 2] [1, 1] : tensor<4x2xf32> to tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

// Only the first goes back to where it came from.
// CHECK-LABEL: @put_back(
// CHECK-COUNT-2: tensor.insert_slice
// CHECK-NEXT: return %x,
func.func @put_back(%x: tensor<8xf32>, %y: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %part = tensor.extract_slice %x[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %0 = tensor.insert_slice %part into %x[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %1 = tensor.insert_slice %part into %y[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %2 = tensor.insert_slice %part into %x[1] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %0, %1, %2 : tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: @overwritten(
// CHECK: tensor.insert_slice %b into %x[0]
// CHECK-NEXT: tensor.insert_slice %b into %first[1]
func.func @overwritten(%x: tensor<8xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %first = tensor.insert_slice %a into %x[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %0 = tensor.insert_slice %b into %first[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
  %1 = tensor.insert_slice %b into %first[1] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %0, %1 : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: @pads(
// CHECK-COUNT-2: tensor.pad
// CHECK: return %x,
func.func @pads(%x: tensor<2xf32>, %f: f32) -> (tensor<2xf32>, tensor<2xf32>, tensor<3xf32>) {
  %0 = tensor.pad %x low[0] high[0] { ^bb0(%i: index): tensor.yield %f : f32 } : tensor<2xf32> to tensor<2xf32>
  %1 = tensor.pad %x nofold low[0] high[0] { ^bb0(%i: index): tensor.yield %f : f32 } : tensor<2xf32> to tensor<2xf32>
  %2 = tensor.pad %x low[0] high[1] { ^bb0(%i: index): tensor.yield %f : f32 } : tensor<2xf32> to tensor<3xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<3xf32>
}

// CHECK-LABEL: @concatenations(
// CHECK-NEXT: %[[TWICE:\w+]] = tensor.concat dim(0) %x, %x
// CHECK-NEXT: return %x, %[[TWICE]]
func.func @concatenations(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = tensor.concat dim(0) %x : (tensor<?xf32>) -> tensor<?xf32>
  %1 = tensor.concat dim(0) %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: @reshaped_input(
// CHECK-NEXT: tensor.collapse_shape
func.func @reshaped_input(%x: tensor<2x2xi32>) -> tensor<4xi32> {
  %0 = tensor.collapse_shape %x [[0, 1]] : tensor<2x2xi32> into tensor<4xi32>
  return %0 : tensor<4xi32>
}
