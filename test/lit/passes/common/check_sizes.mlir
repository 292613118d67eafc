// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(check-sizes))' | filecheck %s

// CHECK-LABEL: @dynamic_depth
// CHECK-DAG: tensor.dim %a
// CHECK-DAG: tensor.dim %b
// CHECK: arith.cmpi eq
// CHECK-NEXT: cf.assert {{.*}} the sizes of the operands of 'linalg.matmul' disagree
// CHECK-NEXT: linalg.matmul
func.func @dynamic_depth(%a: tensor<4x?xf32>, %b: tensor<?x4xf32>, %c: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<4x?xf32>, tensor<?x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  func.return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @one_tensor
// CHECK-NOT: cf.assert
func.func @one_tensor(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.add ins(%x, %x : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  func.return %0 : tensor<?xf32>
}

// CHECK-LABEL: @rearranged
// CHECK: cf.assert {{.*}} 'tensor.expand_shape' disagree
// CHECK: cf.assert {{.*}} 'tensor.concat' disagree
// CHECK: cf.assert {{.*}} 'tensor.pad' disagree
// CHECK: cf.assert {{.*}} 'tensor.insert_slice' disagree
// CHECK: cf.assert {{.*}} 'tensor.reshape' disagree
func.func @rearranged(%x: tensor<?xf32>, %y: tensor<8xf32>, %n: index, %zero: f32, %shape: tensor<1xindex>) {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  %1 = tensor.concat dim(0) %x, %x : (tensor<?xf32>, tensor<?xf32>) -> tensor<8xf32>
  %2 = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<?xf32> to tensor<8xf32>
  %3 = tensor.insert_slice %x into %y[0] [%n] [1] : tensor<?xf32> into tensor<8xf32>
  %4 = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<1xindex>) -> tensor<?xf32>
  func.return
}

// A static slice is verified, and one in a loop is trusted.
// CHECK-LABEL: @tiled
// CHECK-NOT: cf.assert
func.func @tiled(%x: tensor<8xf32>, %n: index) {
  %0 = tensor.extract_slice %x[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
  scf.forall (%i) in (%n) {
    %1 = tensor.extract_slice %x[%i] [1] [1] : tensor<8xf32> to tensor<1xf32>
  }
  func.return
}

// CHECK-LABEL: @kernel
// CHECK-NOT: cf.assert
func.func private @kernel(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> attributes {glow.kernel} {
  %0 = linalg.copy ins(%x : tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  func.return %0 : tensor<?xf32>
}

// The first input needs 6 elements and the second 2. The subscript of the third is checked at each step.
// CHECK-LABEL: @other_subscripts
// CHECK: tensor.dim %reversed
// CHECK: arith.constant 6 : index
// CHECK: cf.assert
// CHECK: tensor.dim %stretched
// CHECK: arith.constant 2 : index
// CHECK: cf.assert
// CHECK: tensor.dim %tiled
// CHECK: scf.for
// CHECK: arith.remui
// CHECK: cf.assert
// CHECK-NOT: cf.assert
func.func @other_subscripts(%reversed: tensor<?xf32>, %stretched: tensor<?xf32>, %tiled: tensor<?xf32>, %y: tensor<4xf32>)
    -> tensor<4xf32> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i) -> (5 - i)>, affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i mod 3)>,
                       affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%reversed, %stretched, %tiled : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %unused: f32):
    %sum = math.fma %a, %b, %c : f32
    linalg.yield %sum : f32
  } -> tensor<4xf32>
  func.return %0 : tensor<4xf32>
}

// CHECK-LABEL: @wraps_within_a_static_size
// CHECK-NOT: cf.assert
func.func @wraps_within_a_static_size(%x: tensor<3xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 3)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<3xf32>) outs(%y : tensor<?xf32>) {
  ^bb0(%a: f32, %unused: f32):
    linalg.yield %a : f32
  } -> tensor<?xf32>
  func.return %0 : tensor<?xf32>
}

// CHECK-LABEL: @nothing_to_compare
// CHECK-NOT: cf.assert
func.func @nothing_to_compare(%x: tensor<?xf32>, %shape: tensor<?xindex>, %f: f32) -> (tensor<*xf32>, tensor<?xf32>) {
  %0 = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<?xindex>) -> tensor<*xf32>
  %1 = tensor.pad %x low[1] high[1] { ^bb0(%i: index): tensor.yield %f : f32 } : tensor<?xf32> to tensor<?xf32>
  func.return %0, %1 : tensor<*xf32>, tensor<?xf32>
}
