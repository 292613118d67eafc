// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter --pack-weights | filecheck %s

!op = !transform.any_op

func.func @consumed(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %alias = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-note@+1 {{this op consumed them}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
    // expected-error@+1 {{cannot use operand #0, since the ops of that handle were consumed}}
    transform.structured.vectorize %alias : !op
  }
}

// -----

!op = !transform.any_op

func.func @inside_a_consumed_op(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
    // expected-note@+1 {{this op consumed them}}
    transform.loop.unroll %loop {factor = 2} : !op
    // expected-error@+1 {{were consumed}}
    transform.structured.vectorize %tile : !op
  }
}

// -----

!op = !transform.any_op

func.func @parent_first(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %outer, %inner = transform.structured.tile_using_for %m tile_sizes [5, 6] : (!op) -> (!op, !op, !op)
    %both = transform.merge_handles %outer, %inner : !op
    // expected-error@+1 {{its handle has an op twice, or after its parent}}
    transform.loop.unroll %both {factor = 2} : !op
  }
}

// -----

!op = !transform.any_op

func.func @too_few_results(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it gives 3 handles, not 2}}
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5, 6] : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @wrong_type(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{'linalg.matmul' does not fit a handle of type}}
    %loop = transform.cast %m : !op to !transform.op<"scf.for">
  }
}

// -----

!op = !transform.any_op

func.func @no_loop(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  // expected-note@+1 {{this is the op}}
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not an scf.for}}
    transform.loop.unroll %m {factor = 2} : !op
  }
}

// -----

!op = !transform.any_op

// After a refusal that is suppressed, the next op runs. A handle that is not consumed stays good.
// CHECK-LABEL: @suppressed
// CHECK: linalg.matmul {reached}
func.func @suppressed(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.sequence %root : !op failures(suppress) {
    ^bb0(%same: !op):
      transform.glow.prefetch %m : !op
      %none = transform.get_producer_of_operand %m[0] : (!op) -> !op
      transform.annotate %m "reached" : !op
    }
  }
}

// -----

!op = !transform.any_op

// The second op goes with the first, which alone used it.
// CHECK-LABEL: @erased_meanwhile
// CHECK-NOT: linalg
// CHECK: return
func.func @erased_meanwhile(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%0 : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %old : f32
  } -> tensor<4xf32>
  return %2 : tensor<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %both = transform.merge_handles %g, %exp : !op
    transform.structured.vectorize %both : !op
  }
}

// -----

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  // expected-error@+1 {{includes itself}}
  transform.named_sequence @__transform_main(%root: !op) {
    transform.include @__transform_main failures(propagate) (%root) : (!op) -> ()
  }
}

// -----

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  // expected-error@+1 {{takes 2 handles, and gets 1}}
  transform.named_sequence @__transform_main(%root: !op, %other: !op) {
  }
}

// -----

!op = !transform.any_op

func.func @parameter(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %four = transform.param.constant 4 : i64 -> !transform.param<i64>
    %generic = transform.structured.generalize %m : (!op) -> !op
    // expected-error@+1 {{its operand is a parameter, not a handle}}
    transform.structured.vectorize %four : !transform.param<i64>
  }
}

// -----

!op = !transform.any_op

func.func @pattern_outside_its_region(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{Glow does not have this transformation here}}
    transform.apply_patterns.canonicalization
  }
}

// -----

!op = !transform.any_op

func.func @command_with_two_results(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{it gives 1 handles, not 2}}
    %a, %b = transform.get_parent_op %m : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

// Only the handles to the consumed op end.
// CHECK-LABEL: @other_handle
// CHECK: kept
func.func @other_handle(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %end = transform.structured.match ops{["func.return"]} in %root : (!op) -> !op
    %generic = transform.structured.generalize %m : (!op) -> !op
    transform.annotate %end "kept" : !op
  }
}

// -----

!op = !transform.any_op

// `pack-weights` runs a script only as far as its packing.
// CHECK-LABEL: private @kernel
// CHECK-NEXT: linalg.matmul
func.func private @kernel(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> attributes {glow.kernel} {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence, glow.schedules} {
  transform.named_sequence @kernel(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.glow.pack_weights %m {column_loop = 1, panel = 4} : !op
    %tile, %loop = transform.structured.tile_using_for %m tile_sizes [5] : (!op) -> (!op, !op)
  }
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
  }
}
