// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// The constant is copied in.
// CHECK-LABEL: @blocks
// CHECK: gpu.launch
// CHECK: %[[ONE:.*]] = arith.constant 1.0
// CHECK-NEXT: %[[I:.*]] = gpu.block_id x upper_bound 100
// CHECK-NEXT: memref.store %[[ONE]], %x[%[[I]]]
func.func @blocks(%x: memref<?xf32>, %n: index) {
  %one = arith.constant 1.0 : f32
  scf.forall (%i) in (100) {
    memref.store %one, %x[%i] : memref<?xf32>
  } {mapping = [#gpu.block<x>]}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// A loop over threads gets as many blocks as it needs.
// CHECK-LABEL: @threads
// CHECK: gpu.block_id x upper_bound 4
// CHECK: %[[LEFT:.*]] = arith.minsi
// CHECK: scf.forall (%{{.*}}) in (%[[LEFT]])
func.func @threads(%x: memref<?xf32>, %n: index) {
  %one = arith.constant 1.0 : f32
  scf.forall (%i) in (100) {
    memref.store %one, %x[%i] : memref<?xf32>
  } {mapping = [#gpu.thread<x>]}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  transform.glow.set_block_size %0 {threads = 32} : !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// A block cannot start a launch.
func.func @f(%x: memref<?xf32>, %n: index) {
  %one = arith.constant 1.0 : f32
  scf.forall (%i) in (100) {
    // expected-note @below {{this is the op}}
    scf.forall (%j) in (2) {
      memref.store %one, %x[%i] : memref<?xf32>
    }
  } {mapping = [#gpu.block<x>]}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  // expected-error @below {{it lies within another scf.forall}}
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// The host computes the grid, and a block knows that its counter is below the count.
// CHECK: gpu.launch
// CHECK: arith.remui {{.*}}glow.counter
func.func @f(%x: memref<?xf32>, %n: index) {
  %one = arith.constant 1.0 : f32
  scf.forall (%i) in (%n) {
    memref.store %one, %x[%i] : memref<?xf32>
  } {mapping = [#gpu.block<x>]}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

func.func @f(%x: memref<f32>, %v: f32) {
  // expected-note @below {{this is the op}}
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.forall"]} in %root : (!op) -> !op
  // expected-error @below {{a block needs at least 1 thread}}
  transform.glow.set_block_size %0 {threads = 0} : !op
}

// -----

!op = !transform.any_op

// expected-note @below {{this is the op}}
func.func @f() {
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  // expected-error @below {{it must hold one scf.forall, and holds 0}}
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// expected-note @below {{this is the op}}
func.func @f(%x: memref<f32>, %t: tensor<f32>) {
  scf.forall (%block) in (1) {
    %v = tensor.extract %t[] : tensor<f32>
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  // expected-error @below {{it works on tensors; bufferize it first}}
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// expected-note @below {{this is the op}}
func.func @f(%x: memref<f32>, %v: f32) {
  scf.forall (%block) in (1) {
    scf.forall (%i) in (1) {
      memref.store %v, %x[] : memref<f32>
    } {mapping = [#gpu.block<y>]}
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  // expected-error @below {{a loop inside it is mapped to blocks too}}
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// expected-note @below {{this is the op}}
func.func @f(%x: memref<f32>, %v: f32) {
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32.0}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  // expected-error @below {{glow.threads must be a positive number}}
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// expected-note @below {{this is the op}}
func.func @f(%x: memref<f32>, %v: f32) {
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 0}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  // expected-error @below {{glow.threads must be a positive number}}
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

// expected-note @below {{this is the op}}
func.func @f(%x: memref<f32>, %v: f32) {
  scf.forall (%block) in (0) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  // expected-error @below {{it has no iterations}}
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}

// -----

!op = !transform.any_op

memref.global "private" @cell : memref<f32>

// The block overwrites what the host has read.
// CHECK-LABEL: @read_before(
// CHECK: vector.transfer_read
// CHECK: gpu.launch
// CHECK-NOT: vector.transfer_read
// CHECK: return
func.func @read_before(%x: memref<96xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = ub.poison : f32
  %v = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<96xf32>, vector<32xf32>
  scf.forall (%block) in (1) {
    vector.transfer_write %v, %x[%c1] {in_bounds = [true]} : vector<32xf32>, memref<96xf32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// A kernel gets its buffers as arguments.
// CHECK-LABEL: @global(
// CHECK: memref.get_global
// CHECK: gpu.launch
// CHECK-NOT: memref.get_global
// CHECK: return
func.func @global(%v: f32) {
  %x = memref.get_global @cell : memref<f32>
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// The host computes a scalar once.
// CHECK-LABEL: @not_constant(
// CHECK: arith.negf
// CHECK: gpu.launch
// CHECK-NOT: arith.negf
// CHECK: return
func.func @not_constant(%x: memref<f32>, %a: f32) {
  %v = arith.negf %a : f32
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// Its operand is constant, but not what its regions use.
// CHECK-LABEL: @branch(
// CHECK: scf.if
// CHECK: gpu.launch
// CHECK-NOT: scf.if
// CHECK: return
func.func @branch(%x: memref<f32>, %a: f32) {
  %true = arith.constant true
  %v = scf.if %true -> f32 { scf.yield %a : f32 } else { scf.yield %a : f32 }
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}

// CHECK-LABEL: @copied_once(
// CHECK: gpu.launch
// CHECK: arith.constant 1.0
// CHECK-NOT: arith.constant
// CHECK: arith.addf
func.func @copied_once(%x: memref<f32>) {
  %one = arith.constant 1.0 : f32
  %v = arith.addf %one, %one : f32
  scf.forall (%block) in (1) {
    memref.store %v, %x[] : memref<f32>
  } {mapping = [#gpu.block<x>], glow.threads = 32}
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
  %1 = transform.gpu.map_forall_to_blocks %0 generate_gpu_launch : (!op) -> !op
}
