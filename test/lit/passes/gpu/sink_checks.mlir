// RUN: glow-opt %s --pass-pipeline='builtin.module(sink-checks)' | filecheck %s
// GUARDS: analysis/aliasing.py

// CHECK-LABEL: @result
// CHECK-NEXT: memref.copy
// CHECK-NEXT: memref.load
// CHECK-NEXT: cf.assert {{.*}} "first"
// CHECK-NEXT: memref.load
// CHECK-NEXT: cf.assert {{.*}} "second"
func.func @result(%a: memref<i1>, %b: memref<i1>, %x: memref<8xf32>, %y: memref<8xf32>) {
  %0 = memref.load %a[] : memref<i1>
  cf.assert %0, "first"
  %1 = memref.load %b[] : memref<i1>
  cf.assert %1, "second"
  memref.copy %x, %y : memref<8xf32> to memref<8xf32>
  func.return
}

// CHECK-LABEL: @overwritten_flag
// CHECK: cf.assert
// CHECK-NEXT: memref.copy
func.func @overwritten_flag(%flag: memref<i1>, %other: memref<i1>) {
  %0 = memref.load %flag[] : memref<i1>
  cf.assert %0, "failed"
  memref.copy %other, %flag : memref<i1> to memref<i1>
  func.return
}

// CHECK-LABEL: @flag_is_also_returned
// CHECK: cf.assert
// CHECK-NEXT: memref.copy
func.func @flag_is_also_returned(%flag: memref<i1>, %x: memref<8xf32>, %y: memref<8xf32>) -> i1 {
  %0 = memref.load %flag[] : memref<i1>
  cf.assert %0, "failed"
  memref.copy %x, %y : memref<8xf32> to memref<8xf32>
  func.return %0 : i1
}

// CHECK-LABEL: @other_work
// CHECK: cf.assert
// CHECK-NEXT: linalg.fill
func.func @other_work(%flag: memref<i1>, %value: f32, %y: memref<8xf32>) {
  %0 = memref.load %flag[] : memref<i1>
  cf.assert %0, "failed"
  linalg.fill ins(%value : f32) outs(%y : memref<8xf32>)
  func.return
}

// CHECK-LABEL: @guards_a_slice
// CHECK: cf.assert
// CHECK: memref.copy
func.func @guards_a_slice(%flag: memref<i1>, %start: index, %x: memref<16xf32>, %y: memref<8xf32>) {
  %0 = memref.load %flag[] : memref<i1>
  cf.assert %0, "failed"
  %part = memref.subview %x[%start] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1], offset: ?>>
  memref.copy %part, %y : memref<8xf32, strided<[1], offset: ?>> to memref<8xf32>
  func.return
}

// CHECK-LABEL: @guards_a_size
// CHECK: cf.assert
// CHECK: memref.copy
func.func @guards_a_size(%flag: memref<i1>, %x: memref<?xf32>, %y: memref<?xf32>) {
  %0 = memref.load %flag[] : memref<i1>
  cf.assert %0, "failed"
  memref.copy %x, %y : memref<?xf32> to memref<?xf32>
  func.return
}
