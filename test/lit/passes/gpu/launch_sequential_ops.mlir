// RUN: glow-opt %s --pass-pipeline='builtin.module(launch-sequential-ops)' | filecheck %s

// CHECK-LABEL: @running_totals
// CHECK: scf.forall (%{{.*}}) in (8)
// CHECK: scf.for {{.*}} iter_args
func.func @running_totals(%x: memref<8x8xf32>, %y: memref<8x8xf32>, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %row = %c0 to %c8 step %c1 {
    %last = scf.for %k = %c0 to %c8 step %c1 iter_args(%total = %zero) -> f32 {
      %term = memref.load %x[%row, %k] : memref<8x8xf32>
      %sum = arith.addf %total, %term : f32
      memref.store %sum, %y[%row, %k] : memref<8x8xf32>
      scf.yield %sum : f32
    }
  }
  func.return
}

// Two steps may write the same element, and the later one must win.
// CHECK-LABEL: @scatter
// CHECK: scf.forall (%{{.*}}) in (1)
// CHECK-NEXT: scf.for
func.func @scatter(%places: memref<8xi64>, %y: memref<8xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %0 = memref.load %places[%i] : memref<8xi64>
    %place = arith.index_cast %0 : i64 to index
    memref.store %0, %y[%place] : memref<8xi64>
  }
  func.return
}

// A step reads, through a view, what another writes.
// CHECK-LABEL: @shifted
// CHECK: scf.forall (%{{.*}}) in (1)
func.func @shifted(%y: memref<9xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %later = memref.subview %y[1] [8] [1] : memref<9xf32> to memref<8xf32, strided<[1], offset: 1>>
  scf.for %i = %c0 to %c8 step %c1 {
    %0 = memref.load %y[%i] : memref<9xf32>
    memref.store %0, %later[%i] : memref<8xf32, strided<[1], offset: 1>>
  }
  func.return
}

// The inner loop's length differs from row to row.
// CHECK-LABEL: @triangle
// CHECK: scf.forall (%[[ROW:[a-z0-9_]*]]) in (8)
// CHECK-NEXT: scf.for {{.*}} to %[[ROW]]
func.func @triangle(%y: memref<8x8xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %i step %c1 {
      memref.store %value, %y[%i, %j] : memref<8x8xf32>
    }
  }
  func.return
}

// CHECK-LABEL: @scalar_result
// CHECK: %[[PLACE:.*]] = memref.alloc() : memref<i64>
// CHECK: scf.forall (%{{.*}}) in (1)
// CHECK: memref.store %{{.*}}, %[[PLACE]][]
// CHECK: memref.load %[[PLACE]][]
func.func @scalar_result(%x: memref<8xi64>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %end = scf.for %i = %c0 to %c8 step %c1 iter_args(%at = %c0) -> index {
    %0 = memref.load %x[%at] : memref<8xi64>
    %next = arith.index_cast %0 : i64 to index
    scf.yield %next : index
  }
  func.return %end : index
}

// The host runs this loop, and its two stores share a launch.
// CHECK-LABEL: @with_a_kernel
// CHECK: scf.for %
// CHECK-NEXT: memref.copy
// CHECK-NEXT: scf.forall (%{{.*}}) in (1)
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.store
func.func @with_a_kernel(%x: memref<8xf32>, %y: memref<8xf32>, %value: f32, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %count step %c1 {
    memref.copy %x, %y : memref<8xf32> to memref<8xf32>
    memref.store %value, %y[%c0] : memref<8xf32>
    memref.store %value, %y[%c1] : memref<8xf32>
  }
  func.return
}

// CHECK-LABEL: @on_tensors
// CHECK-NOT: scf.forall
func.func @on_tensors(%x: tensor<8xf32>, %y: memref<8xf32>, %i: index) {
  %0 = tensor.extract %x[%i] : tensor<8xf32>
  memref.store %0, %y[%i] : memref<8xf32>
  func.return
}

// The store beside the inner loop runs once for each row.
// CHECK-LABEL: @imperfect_nest
// CHECK: scf.forall (%{{[a-z0-9_]*}}) in (8)
// CHECK-NEXT: scf.for
func.func @imperfect_nest(%y: memref<8x8xf32>, %z: memref<8xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    scf.for %j = %c0 to %c8 step %c1 {
      memref.store %value, %y[%i, %j] : memref<8x8xf32>
    }
    memref.store %value, %z[%i] : memref<8xf32>
  }
  func.return
}
