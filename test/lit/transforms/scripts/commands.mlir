// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter --apply-schedules | filecheck %s

!t = tensor<4xf32>
!op = !transform.any_op

// CHECK-LABEL: @finding
// CHECK-NEXT: linalg.exp {structured, first, producer}
// CHECK-NEXT: linalg.log {tagged, structured, by_attribute, others, consumer}
// CHECK-NEXT: arith.addf %s, %s {by_type}
// CHECK-NEXT: linalg.abs {structured, others}
// CHECK-NEXT: memref.copy %m, %m : 
func.func @finding(%x: !t, %s: f32, %m: memref<f32>) -> (!t, f32) {
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %1 = linalg.log {tagged} ins(%0 : !t) outs(%x : !t) -> !t
  %2 = arith.addf %s, %s : f32
  %3 = linalg.abs ins(%1 : !t) outs(%x : !t) -> !t
  memref.copy %m, %m : memref<f32> to memref<f32>
  return %3, %2 : !t, f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %all = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    transform.annotate %all "structured" : !op
    %tagged = transform.structured.match attributes {tagged} in %root : (!op) -> !op
    transform.annotate %tagged "by_attribute" : !op
    %scalar = transform.structured.match ops{["arith.addf", "linalg.exp"]} filter_result_type = f32 filter_operand_types = [f32, f32] in %root : (!op) -> !op
    transform.annotate %scalar "by_type" : !op
    %first, %others = transform.split_handle %all {overflow_result = 1} : (!op) -> (!op, !op)
    transform.annotate %first "first" : !op
    transform.annotate %others "others" : !op
    %producer = transform.get_producer_of_operand %tagged[0] : (!op) -> !op
    transform.annotate %producer "producer" : !op
    %consumer = transform.get_consumers_of_result %first[0] : (!op) -> !op
    transform.annotate %consumer "consumer" : !op
    %none = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    %a, %b = transform.split_handle %none : (!op) -> (!op, !op)
    %c, %d = transform.split_handle %first {fail_on_payload_too_small = false} : (!op) -> (!op, !op)
  }
}

// -----

!t = tensor<4xf32>
!op = !transform.any_op

// CHECK-LABEL: @each
// CHECK-SAME: attributes {parent}
// CHECK-COUNT-2: linalg.generic {{.*}} {yielded}
func.func @each(%x: !t) -> !t {
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  %1 = linalg.log ins(%0 : !t) outs(%x : !t) -> !t
  return %1 : !t
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @spell_out(%op: !op {transform.consumed}) -> !op {
    %generic = transform.structured.generalize %op : (!op) -> !op
    transform.yield %generic : !op
  }
  transform.named_sequence @__transform_main(%root: !op) {
    %all = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %generics = transform.foreach %all : !op -> !op {
    ^bb0(%one: !op):
      %new = transform.include @spell_out failures(propagate) (%one) : (!op) -> !op
      transform.yield %new : !op
    }
    transform.annotate %generics "yielded" : !op
    %function = transform.get_parent_op %generics {isolated_from_above, deduplicate} : (!op) -> !op
    transform.annotate %function "parent" : !op
  }
}

// -----

!op = !transform.any_op

// Without patterns nothing is simplified, and without `apply_cse` nothing is merged.
// CHECK-LABEL: @options
// CHECK-COUNT-2: arith.addf
func.func @options(%x: f32) -> (f32, f32) {
  %0 = arith.addf %x, %x : f32
  %1 = arith.addf %x, %x : f32
  return %0, %1 : f32, f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    transform.apply_patterns to %root { transform.apply_patterns.canonicalization } : !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @registered_pass
// CHECK-NEXT: %0 = arith.addf
// CHECK-NEXT: return %0, %0
func.func @registered_pass(%x: f32) -> (f32, f32) {
  %0 = arith.addf %x, %x : f32
  %1 = arith.addf %x, %x : f32
  return %0, %1 : f32, f32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %new = transform.apply_registered_pass "cse" to %function : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @too_few(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{its handle holds 1 ops, and it has 2 results}}
    %a, %b = transform.split_handle %m : (!op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_sequence(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error@+1 {{there is no sequence @absent}}
    transform.include @absent failures(propagate) (%root) : (!op) -> ()
  }
}

// -----

!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  func.func private @function()
  transform.named_sequence @__transform_main(%root: !op) {
    // expected-error@+1 {{there is no sequence @function}}
    transform.include @function failures(propagate) (%root) : (!op) -> ()
  }
}

// -----

!op = !transform.any_op

func.func @kernel() attributes {glow.kernel} {
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error@+1 {{'func.func' has no such operand}}
    %none = transform.get_producer_of_operand %function[0] : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @too_many(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %two = transform.structured.match ops{["linalg.matmul", "func.return"]} in %root : (!op) -> !op
    // expected-error@+1 {{its handle holds 2 ops, and it has 1 results}}
    %a = transform.split_handle %two : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @empty(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %none = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{its handle holds 0 ops}}
    %a = transform.split_handle %none {pass_through_empty_handle = false} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @no_parent(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{has no such parent}}
    %loop = transform.get_parent_op %m {op_name = "scf.for"} : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @argument(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{no op makes that operand}}
    %maker = transform.get_producer_of_operand %m[0] : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @no_result(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    // expected-error@+1 {{has no such result}}
    %users = transform.get_consumers_of_result %m[1] : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func @uneven_handles(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %none = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{its handles hold different numbers of ops}}
    transform.foreach %m, %none : !op, !op {
    ^bb0(%a: !op, %b: !op):
    }
  }
}

// -----

!op = !transform.any_op

func.func @no_container(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %none = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{the handle of the containing op is empty}}
    %fused, %same = transform.structured.fuse_into_containing_op %m into %none : (!op, !op) -> (!op, !op)
  }
}

// -----

!op = !transform.any_op

func.func @no_loop(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %none = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // expected-error@+1 {{as many loops as consumers}}
    %fused = transform.glow.fuse_consumer %m into %none : (!op, !op) -> !op
  }
}

// -----

!op = !transform.any_op

func.func private @kernel() attributes {glow.kernel} {
  return
}
module attributes {transform.with_named_sequence, glow.schedules} {
  transform.named_sequence @kernel(%root: !op) {
    // expected-error@+1 {{a kernel's script cannot run passes}}
    %new = transform.apply_registered_pass "cse" to %root : (!op) -> !op
  }
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
  }
}
