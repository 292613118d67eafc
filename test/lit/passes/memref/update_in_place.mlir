// RUN: glow-opt %s --pass-pipeline='builtin.module(func.func(update-in-place))' | filecheck %s

!row = memref<8xf32>

// CHECK-LABEL: @into_the_output
// CHECK-NEXT: linalg.exp ins(%x : memref<8xf32>) outs(%out
// CHECK-NEXT: linalg.log ins(%out : memref<8xf32>) outs(%out
// CHECK-NEXT: return
func.func @into_the_output(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %b = memref.alloc() : !row
  linalg.log ins(%a : !row) outs(%b : !row)
  memref.copy %b, %out : !row to !row
  func.return
}

// CHECK-LABEL: @into_a_window
// CHECK-NEXT: %window = memref.subview
// CHECK-NEXT: linalg.exp ins(%x : memref<8xf32>) outs(%window
// CHECK-NEXT: return
func.func @into_a_window(%x: !row, %out: memref<10xf32> {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %window = memref.subview %out[1] [8] [1] : memref<10xf32> to memref<8xf32, strided<[1], offset: 1>>
  memref.copy %a, %window : !row to memref<8xf32, strided<[1], offset: 1>>
  func.return
}

// The logarithm must not overwrite what the sum still needs.
// CHECK-LABEL: @needed_again
// CHECK: linalg.log ins(%out : memref<8xf32>) outs(%b
func.func @needed_again(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %b = memref.alloc() : !row
  linalg.log ins(%a : !row) outs(%b : !row)
  linalg.add ins(%a, %b : !row, !row) outs(%out : !row)
  func.return
}

// An argument that is not an output might be the same memory as an input.
// CHECK-LABEL: @plain_argument
// CHECK: memref.copy
func.func @plain_argument(%x: !row, %y: !row) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  memref.copy %a, %y : !row to !row
  func.return
}

// The first element would be overwritten before the others read it.
// CHECK-LABEL: @body_reads_the_input
// CHECK: memref.alloc
func.func @body_reads_the_input(%x: !row, %out: !row {glow.output = 0}, %first: index) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a : !row) outs(%out : !row) {
  ^bb0(%element: f32, %old: f32):
    %other = memref.load %a[%first] : !row
    %sum = arith.addf %element, %other : f32
    linalg.yield %sum : f32
  }
  func.return
}
