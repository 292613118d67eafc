// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// Only the rows need padding, and the weights are not packed.
// CHECK-LABEL: @rows
// CHECK: linalg.pack %a padding_value({{.*}}) inner_dims_pos = [0] inner_tiles = [4] {{.*}} -> tensor<3x7x4xf32>
// CHECK-NOT: linalg.pack %b
// CHECK: iterator_types = ["parallel", "parallel", "reduction", "parallel"]
// CHECK: linalg.unpack {{.*}} into %c
func.func @rows(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new = transform.structured.pack %m packed_sizes = [4, 0, 0] : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// A pack is a copy to the other transformations.
// CHECK-LABEL: @tiled_pack
// CHECK-NOT: padding_value
// CHECK: scf.for
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<7x1x4xf32>)
// CHECK: linalg.pack %c inner_dims_pos
func.func @tiled_pack(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new = transform.structured.pack %m packed_sizes = [0, 4, 0] : (!op) -> !op
    %pack = transform.get_producer_of_operand %new[1] : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %pack tile_sizes [0, 1] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @sizes_are_checked
// CHECK: arith.cmpi sge
// CHECK-NEXT: cf.assert {{.*}}sizes disagree
// CHECK: arith.cmpi eq
// CHECK-NEXT: cf.assert
// CHECK-LABEL: @sizes_are_known
// CHECK-NOT: cf.assert
// CHECK: return
func.func @sizes_are_checked(%x: tensor<?x4xf32>, %y: tensor<?xf32>) -> tensor<?x4xf32> {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<?x4xf32> -> tensor<?xf32>
  %1 = linalg.pack %0 inner_dims_pos = [0] inner_tiles = [4] into %x : tensor<?xf32> -> tensor<?x4xf32>
  return %1 : tensor<?x4xf32>
}
func.func @sizes_are_known(%x: tensor<2x4xf32>, %y: tensor<7xf32>, %z: tensor<8xf32>) -> (tensor<7xf32>, tensor<2x4xf32>) {
  %0 = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<2x4xf32> -> tensor<7xf32>
  %1 = linalg.pack %z inner_dims_pos = [0] inner_tiles = [4] into %x : tensor<8xf32> -> tensor<2x4xf32>
  return %0, %1 : tensor<7xf32>, tensor<2x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %ops = transform.structured.match ops{["linalg.pack", "linalg.unpack"]} in %root : (!op) -> !op
    %copies = transform.structured.generalize %ops : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @window(%x: tensor<8xf32>, %w: tensor<3xf32>, %y: tensor<6xf32>) -> tensor<6xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.conv_1d ins(%x, %w : tensor<8xf32>, tensor<3xf32>) outs(%y : tensor<6xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %conv = transform.structured.match ops{["linalg.conv_1d"]} in %root : (!op) -> !op
    // expected-error@+1 {{a packed loop is only a part of one of the subscripts}}
    %new = transform.structured.pack %conv packed_sizes = [2, 0] : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @padded
// CHECK-NEXT: tensor.pad
func.func @padded(%x: tensor<7xf32>, %y: tensor<2x4xf32>, %zero: f32) -> tensor<2x4xf32> {
  %0 = linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %y : tensor<7xf32> -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %pack = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !op
    %copy = transform.structured.generalize %pack : (!op) -> !op
  }
}
