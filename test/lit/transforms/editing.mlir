// RUN: glow-opt %s --split-input-file --transform-interpreter | filecheck %s

!t = tensor<8xf32>
!op = !transform.any_op

// Only the first op can neither fail nor see another value in a later iteration.
// CHECK-LABEL: @speculation
// CHECK-NEXT: %sum = arith.addi
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.load
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: scf.if
// CHECK: %moving = arith.addi
// CHECK-NEXT: %behind = arith.addi
func.func @speculation(%n: index, %m: memref<f32>, %x: !t, %c: i1) {
  scf.for %i = %n to %n step %n {
    %sum = arith.addi %n, %n : index
    %loaded = memref.load %m[] : memref<f32>
    %element = tensor.extract %x[%n] : !t
    %quotient = arith.divsi %n, %n : index
    %chosen = scf.if %c -> index {
      scf.yield %i : index
    } else {
      scf.yield %n : index
    }
    %moving = arith.addi %i, %n : index
    %behind = arith.addi %moving, %n : index
  }
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    transform.apply_licm to %loop : !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// What only the old op needed goes with it, and what has another user stays.
// CHECK-LABEL: @discarded
// CHECK-NEXT: %shared = tensor.empty
// CHECK-NOT: tensor.empty() : tensor<8xf32>
// CHECK: scf.for
func.func @discarded(%y: !t) -> (!t, !t) {
  %shared = tensor.empty() : !t
  %own = tensor.empty() : !t
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%shared, %own : !t, !t) outs(%y : !t) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    linalg.yield %old : f32
  } -> !t
  return %0, %shared : !t, !t
}

// CHECK-LABEL: @no_loops
// CHECK-NEXT: tensor.extract
// CHECK: %[[NEW:.*]] = tensor.insert
// CHECK-NEXT: return %[[NEW]]
func.func @no_loops(%y: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>],
      iterator_types = []} outs(%y : tensor<f32>) {
  ^bb0(%old: f32):
    linalg.yield %old : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %g = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %loops = transform.structured.convert_to_loops %g : (!op) -> !op
  }
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @copy_of_a_buffer
// CHECK: memref.copy %a
func.func @copy_of_a_buffer(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %new = transform.structured.promote %m : (!op) -> !op
  }
}
