// RUN: glow-opt %s --split-input-file --verify-diagnostics --transform-interpreter | filecheck %s
// GUARDS: analysis/aliasing.py

!op = !transform.any_op

// CHECK-LABEL: @sums
// CHECK: vector.transfer_read
// CHECK-NEXT: scf.for {{.*}} -> (vector<10x12xf32>)
// CHECK: scf.yield
// CHECK-NEXT: }
// CHECK-NEXT: vector.transfer_write
func.func @sums(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}

// CHECK-LABEL: @sums_in_a_buffer
// CHECK: scf.for {{.*}} -> (vector<10x12xf32>)
func.func @sums_in_a_buffer(%a: memref<10x7xf32>, %b: memref<7x12xf32>, %c: memref<10x12xf32>) {
  linalg.matmul ins(%a, %b : memref<10x7xf32>, memref<7x12xf32>) outs(%c : memref<10x12xf32>)
  return
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %m = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %step, %loop = transform.structured.tile_using_for %m tile_sizes [0, 0, 1] : (!op) -> (!op, !op)
    transform.structured.vectorize %step : !op
    transform.loop.hoist_loop_invariant_subsets %loop : !op
  }
}

// -----

!t = tensor<8xf32>
!m = memref<8xf32>
!v = vector<4xf32>
!op = !transform.any_op

// Nothing leaves the loops from here on, up to the last three.
// CHECK-LABEL: @moving
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @moving(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %old = vector.transfer_read %t[%i], %pad {in_bounds = [true]} : !t, !v
    %next = arith.addf %old, %old : !v
    %new = vector.transfer_write %next, %t[%i] {in_bounds = [true]} : !v, !t
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @other_elements
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @other_elements(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %old = vector.transfer_read %t[%first], %pad {in_bounds = [true]} : !t, !v
    %next = arith.addf %old, %old : !v
    %new = vector.transfer_write %next, %t[%n] {in_bounds = [true]} : !v, !t
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @padding_shows
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @padding_shows(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %old = vector.transfer_read %t[%n], %pad : !t, !v
    %next = arith.addf %old, %old : !v
    %new = vector.transfer_write %next, %t[%n] : !v, !t
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @second_reader
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @second_reader(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %e = tensor.extract %t[%i] : !t
    %old = vector.transfer_read %t[%n], %pad {in_bounds = [true]} : !t, !v
    %next = arith.addf %old, %old : !v
    %new = vector.transfer_write %next, %t[%n] {in_bounds = [true]} : !v, !t
    func.call @use(%e) : (f32) -> ()
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @reader_of_the_result
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @reader_of_the_result(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %old = vector.transfer_read %t[%n], %pad {in_bounds = [true]} : !t, !v
    %next = arith.addf %old, %old : !v
    %new = vector.transfer_write %next, %t[%n] {in_bounds = [true]} : !v, !t
    %e = tensor.extract %new[%i] : !t
    func.call @use(%e) : (f32) -> ()
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @writes_another_tensor
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @writes_another_tensor(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %old = vector.transfer_read %t[%n], %pad {in_bounds = [true]} : !t, !v
    %next = arith.addf %old, %old : !v
    %new = vector.transfer_write %next, %x[%n] {in_bounds = [true]} : !v, !t
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @other_slice
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @other_slice(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %part = tensor.extract_slice %t[0] [4] [1] : !t to tensor<4xf32>
    %new = tensor.insert_slice %part into %t[4] [4] [1] : tensor<4xf32> into !t
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @no_slice
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @no_slice(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %part = tensor.cast %t : !t to tensor<?xf32>
    %new = tensor.insert_slice %part into %t[0] [%n] [1] : tensor<?xf32> into !t
    scf.yield %new : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @call
// CHECK: scf.for {{.*}} step %n {
func.func @call(%m: !m, %first: index, %n: index, %pad: f32) {
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
    func.call @use(%pad) : (f32) -> ()
  }
  return
}

// CHECK-LABEL: @store
// CHECK: scf.for {{.*}} step %n {
func.func @store(%m: !m, %first: index, %n: index, %pad: f32) {
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
    memref.store %pad, %m[%i] : !m
  }
  return
}

// CHECK-LABEL: @write_comes_first
// CHECK: scf.for {{.*}} step %n {
func.func @write_comes_first(%m: !m, %first: index, %n: index, %pad: f32, %next: !v) {
  scf.for %i = %first to %n step %n {
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
    %old = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !m, !v
    vector.print %old : !v
  }
  return
}

// CHECK-LABEL: @other_view
// CHECK: scf.for {{.*}} step %n {
func.func @other_view(%m: !m, %first: index, %n: index, %pad: f32) {
  %view = memref.subview %m[4] [4] [1] : !m to memref<4xf32, strided<[1], offset: 4>>
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %view[%n], %pad {in_bounds = [true]} : memref<4xf32, strided<[1], offset: 4>>, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
  }
  return
}

// CHECK-LABEL: @plain_load
// CHECK: scf.for {{.*}} step %n {
func.func @plain_load(%m: !m, %first: index, %n: index, %pad: f32) {
  scf.for %i = %first to %n step %n {
    %old = vector.load %m[%n] : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
  }
  return
}

// CHECK-LABEL: @chosen_buffer
// CHECK: scf.for {{.*}} step %n {
func.func @chosen_buffer(%m: !m, %first: index, %n: index, %pad: f32, %c: i1, %other: !m) {
  %either = arith.select %c, %m, %other : !m
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
    memref.store %pad, %either[%i] : !m
  }
  return
}

// CHECK-LABEL: @same_global
// CHECK: scf.for {{.*}} step %n {
func.func @same_global(%m: !m, %first: index, %n: index, %pad: f32) {
  %a = memref.get_global @state : !m
  %b = memref.get_global @state : !m
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %a[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %a[%n] {in_bounds = [true]} : !v, !m
    memref.store %pad, %b[%i] : !m
  }
  return
}

// CHECK-LABEL: @transposing
// CHECK-NEXT: scf.for {{.*}} step %n {
func.func @transposing(%m: memref<4x4xf32>, %first: index, %n: index, %pad: f32) {
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %m[%n, %n], %pad {in_bounds = [true, true]} : memref<4x4xf32>, vector<4x4xf32>
    vector.transfer_write %old, %m[%n, %n] {in_bounds = [true, true], permutation_map = affine_map<(y, x) -> (x, y)>}
        : vector<4x4xf32>, memref<4x4xf32>
  }
  return
}

// CHECK-LABEL: @other_buffers
// CHECK: scf.for {{.*}} step %n iter_args
func.func @other_buffers(%m: !m, %first: index, %n: index, %pad: f32, %other: !m) {
  %local = memref.alloc() : !m
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
    memref.store %pad, %other[%i] : !m
    memref.store %pad, %local[%i] : !m
    %size = memref.dim %m, %i : !m
    vector.print %size : index
  }
  return
}

// CHECK-LABEL: @size_of_a_moving_slice
// CHECK: scf.for {{.*}} step %n iter_args
func.func @size_of_a_moving_slice(%m: !m, %first: index, %n: index, %pad: f32, %other: !m) {
  scf.for %i = %first to %n step %n {
    %part = memref.subview %other[%i] [%first] [1] : !m to memref<?xf32, strided<[1], offset: ?>>
    %c0 = arith.constant 0 : index
    %size = memref.dim %part, %c0 : memref<?xf32, strided<[1], offset: ?>>
    %old = vector.transfer_read %m[%size], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%size] {in_bounds = [true]} : !v, !m
  }
  return
}

// CHECK-LABEL: @slice
// CHECK: scf.for {{.*}} -> (tensor<4xf32>) {
func.func @slice(%x: !t, %first: index, %n: index, %pad: f32) -> !t {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %part = tensor.extract_slice %t[4] [4] [1] : !t to tensor<4xf32>
    %next = linalg.exp ins(%part : tensor<4xf32>) outs(%part : tensor<4xf32>) -> tensor<4xf32>
    %new = tensor.insert_slice %next into %t[4] [4] [1] : tensor<4xf32> into !t
    scf.yield %new : !t
  }
  return %0 : !t
}

memref.global "private" @state : !m
func.func private @use(f32)
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %new = transform.structured.hoist_redundant_vector_transfers %root : (!op) -> !op
  }
}

// -----

!t = tensor<8xf32>
!op = !transform.any_op

// CHECK-LABEL: @invariant_code
// CHECK-NEXT: %sum = arith.addi
// CHECK-NEXT: scf.for
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: arith.divsi
func.func @invariant_code(%n: index) {
  scf.for %i = %n to %n step %n {
    %sum = arith.addi %n, %n : index
    %empty = tensor.empty() : !t
    %quotient = arith.divsi %n, %n : index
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

!op = !transform.any_op

// expected-note@+1 {{this is the op}}
func.func @no_loop(%a: tensor<10x7xf32>, %b: tensor<7x12xf32>, %c: tensor<10x12xf32>) -> tensor<10x12xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x7xf32>, tensor<7x12xf32>) outs(%c : tensor<10x12xf32>) -> tensor<10x12xf32>
  return %0 : tensor<10x12xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    // expected-error@+1 {{it is not a loop}}
    transform.apply_licm to %function : !op
  }
}

// -----

!t = tensor<8xf32>
!m = memref<8xf32>
!v = vector<4xf32>
!op = !transform.any_op

// Nothing leaves these loops either.
// CHECK-LABEL: @writes_a_chosen_buffer
// CHECK-NOT: -> (vector
// CHECK: return
func.func @writes_a_chosen_buffer(%m: !m, %first: index, %n: index, %pad: f32, %c: i1, %other: !m) {
  %either = arith.select %c, %m, %other : !m
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %either[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %either[%n] {in_bounds = [true]} : !v, !m
    memref.store %pad, %m[%i] : !m
  }
  return
}

// CHECK-LABEL: @carried_buffer
// CHECK-NOT: -> (vector
// CHECK: return
func.func @carried_buffer(%m: !m, %first: index, %n: index, %pad: f32) {
  %last = scf.for %j = %first to %n step %n iter_args(%same = %m) -> !m {
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
    memref.store %pad, %same[%i] : !m
  }
  scf.yield %same : !m
  }
  return
}

// CHECK-LABEL: @argument_of_a_block
// CHECK-NOT: -> (vector
// CHECK: return
func.func @argument_of_a_block(%m: !m, %first: index, %n: index, %pad: f32) {
  cf.br ^next(%m : !m)
  ^next(%same: !m):
  scf.for %i = %first to %n step %n {
    %old = vector.transfer_read %m[%n], %pad {in_bounds = [true]} : !m, !v
    %next = arith.addf %old, %old : !v
    vector.transfer_write %next, %m[%n] {in_bounds = [true]} : !v, !m
    memref.store %pad, %same[%i] : !m
  }
  return
}

// CHECK-LABEL: @conditional_read
// CHECK-NOT: -> (vector<4xf32>, 
// CHECK: scf.if
// CHECK-NEXT: vector.transfer_read
func.func @conditional_read(%x: !t, %first: index, %n: index, %pad: f32, %c: i1, %v: !v) -> tensor<8xf32> {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    scf.if %c {
      %old = vector.transfer_read %t[%n], %pad {in_bounds = [true]} : !t, !v
      vector.print %old : !v
    }
    %new = vector.transfer_write %v, %t[%n] {in_bounds = [true]} : !v, !t
    scf.yield %new : !t
  }
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @other_rank
// CHECK: scf.for {{.*}} -> (tensor<8xf32>) {
func.func @other_rank(%x: !t, %first: index, %n: index) -> tensor<8xf32> {
  %0 = scf.for %i = %first to %n step %n iter_args(%t = %x) -> !t {
    %one = tensor.extract_slice %t[0] [1] [1] : !t to tensor<f32>
    %row = tensor.expand_shape %one [] output_shape [1] : tensor<f32> into tensor<1xf32>
    %new = tensor.insert_slice %row into %t[0] [1] [1] : tensor<1xf32> into !t
    scf.yield %new : !t
  }
  return %0 : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %new = transform.structured.hoist_redundant_vector_transfers %root : (!op) -> !op
  }
}
