// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(declare-gpu,transform-interpreter)' | filecheck %s
// GUARDS: transforms/gpu/shared_memory.py

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @three_stages
// CHECK: %[[TILES:.*]] = memref.alloc() : memref<384xf32
// CHECK: vector.transfer_write {{.*}}%[[TILES]]{{.*}}glow.async
// CHECK-COUNT-2: nvvm.cp.async.commit.group
// CHECK: scf.for
// CHECK-NEXT: nvvm.cp.async.wait.group 1
// CHECK: scf.if
// CHECK: vector.transfer_write {{.*}}%[[TILES]]{{.*}}glow.async
// CHECK: nvvm.cp.async.commit.group
// CHECK: vector.transfer_read %[[TILES]]
func.func @three_stages(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  transform.glow.copy_asynchronously %0 {stages = 3} : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// A step changes what the next one reads.
func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %x[%c0] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{could be read a step earlier}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// The tile is written twice.
func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %tile[%c0] {in_bounds = [true]} : vector<128xf32>, !tile
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{it copies no tile}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// The tile outlives a step.
func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %tile = memref.alloc() : !tile
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{it copies no tile}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32>

// The tile is not in shared memory.
func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{it copies no tile}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op
!tile = memref<256xf32, #gpu.address_space<workgroup>>

// The copy does not start at the corner.
func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c128] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{it copies no tile}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// The copy is masked.
func.func @f(%x: memref<512xf32>, %y: memref<512xf32>, %mask: vector<128xi1>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0], %mask {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{it copies no tile}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op
!tile = memref<?xf32, #gpu.address_space<workgroup>>

func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc(%c128) : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{it copies no tile}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op

func.func @f(%n: i32) {
  // expected-note @below {{this is the op}}
  scf.for %k = %n to %n step %n : i32 {
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{its counter is not an index}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

func.func @f(%v: vector<128xf32>) {
  %c0 = arith.constant 0 : index
  %tile = memref.alloc() : !tile
  // expected-note @below {{this is the op}}
  vector.transfer_write %v, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match attributes {copy} in %root : (!op) -> !op
  // expected-error @below {{in each step of a loop}}
  transform.glow.hoist_copy %0 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{must be from 2 to 8}}
  transform.glow.copy_asynchronously %0 {stages = 1} : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

module attributes {glow.gpu = {arch = "sm_75", shared_bytes = 1024, max_threads = 32, max_blocks = 1, busy_blocks = 1}} {
func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  // expected-note @below {{this is the op}}
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
  // expected-error @below {{need sm_80 or later, and the target is sm_75}}
  transform.glow.copy_asynchronously %0 {stages = 2} : !op
}
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

// CHECK-LABEL: @same_in_each_step
// CHECK: vector.transfer_write {{.*}}copy
// CHECK-NEXT: scf.for
func.func @same_in_each_step(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match attributes {copy} in %root : (!op) -> !op
  transform.glow.hoist_copy %0 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%k], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    // expected-note @below {{this is the op}}
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %y[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match attributes {copy} in %root : (!op) -> !op
  // expected-error @below {{it differs from step to step}}
  transform.glow.hoist_copy %0 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    // expected-note @below {{this is the op}}
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %x[%k] {in_bounds = [true]} : vector<128xf32>, memref<512xf32>
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match attributes {copy} in %root : (!op) -> !op
  // expected-error @below {{it differs from step to step}}
  transform.glow.hoist_copy %0 : !op
}

// -----

!op = !transform.any_op
!tile = memref<128xf32, #gpu.address_space<workgroup>>

func.func @f(%x: memref<512xf32>, %y: memref<512xf32>) {
  %c0 = arith.constant 0 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %pad = ub.poison : f32
  scf.for %k = %c0 to %c512 step %c128 {
    %0 = vector.transfer_read %x[%c0], %pad {in_bounds = [true]} : memref<512xf32>, vector<128xf32>
    %tile = memref.alloc() : !tile
    // expected-note @below {{this is the op}}
    vector.transfer_write %0, %tile[%c0] {in_bounds = [true], copy} : vector<128xf32>, !tile
    %1 = vector.transfer_read %tile[%c0], %pad {in_bounds = [true]} : !tile, vector<128xf32>
    vector.transfer_write %1, %tile[%c0] {in_bounds = [true]} : vector<128xf32>, !tile
  }
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match attributes {copy} in %root : (!op) -> !op
  // expected-error @below {{it does not copy a tile in each step}}
  transform.glow.hoist_copy %0 : !op
}
