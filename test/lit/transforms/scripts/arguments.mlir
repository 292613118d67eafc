// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @parameter
// CHECK: step %c5
func.func @parameter(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.param.constant 5 : i64 -> !transform.param<i64>
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [%size] : (!op, !transform.param<i64>) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @misspelt(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it has no attribute 'lop'; did you mean 'loop'?}}
    %size = transform.glow.even_size %m {lop = 0, at_most = 8} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @missing(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it needs the attribute 'at_most'}}
    %size = transform.glow.even_size %m {loop = 0} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @no_list(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{does not suit its attribute 'loops'}}
    %new:3 = transform.glow.flatten_loops %m {loops = 1} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_numbers(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{does not suit its attribute 'loops'}}
    %new:3 = transform.glow.flatten_loops %m {loops = ["m", "n"]} : (!op) -> (!op, !op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @dynamic(%a: tensor<?x7xf32>, %b: tensor<7x12xf32>, %c: tensor<?x12xf32>) -> tensor<?x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<7x12xf32>) outs(%c : tensor<?x12xf32>) -> tensor<?x12xf32>
  return %0 : tensor<?x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.glow.even_size %m {loop = 0, at_most = 8} : (!op) -> !op
    // expected-error@+1 {{a size that is not static does not suit its attribute 'sizes'}}
    %new = transform.structured.pack %m packed_sizes = [%size] : (!op, !op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @size_comes_later(%x: tensor<8xf32>, %n: index) -> (tensor<8xf32>, index) {
  %0 = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %size = arith.addi %n, %n : index
  return %0, %size : tensor<8xf32>, index
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    // expected-error@+1 {{a size is computed after the op}}
    %tile, %loop = transform.structured.tile_using_for %exp tile_sizes [%size] : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @size_of_another_function(%n: index) -> index {
  %size = arith.addi %n, %n : index
  return %size : index
}
func.func @layer(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.structured.match ops{["arith.addi"]} in %root : (!op) -> !op
    // expected-error@+1 {{a size is computed after the op}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [%size] : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_size(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{a size has 0 values}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [%size] : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_index(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    // expected-error@+1 {{'func.return' does not compute an index}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [%size] : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_number(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %size = transform.param.constant "five" -> !transform.any_param
    // expected-error@+1 {{is not a size}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [%size] : (!op, !transform.any_param) -> (!op, !op)
  }
}
