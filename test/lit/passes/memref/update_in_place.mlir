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

// The logarithm needs the old contents of the output.
// CHECK-LABEL: @destination_is_read_meanwhile
// CHECK: memref.alloc
func.func @destination_is_read_meanwhile(%x: !row, %y: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.log ins(%out : !row) outs(%y : !row)
  memref.copy %a, %out : !row to !row
  func.return
}

// CHECK-LABEL: @destination_is_an_input
// CHECK: memref.alloc
func.func @destination_is_an_input(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.add ins(%a, %out : !row, !row) outs(%out : !row)
  func.return
}

// The select gives the output another name.
// CHECK-LABEL: @destination_escapes
// CHECK: memref.alloc
func.func @destination_escapes(%x: !row, %c: i1, %y: !row, %out: !row {glow.output = 0}) {
  %alias = arith.select %c, %out, %y : !row
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.log ins(%alias : !row) outs(%y : !row)
  memref.copy %a, %out : !row to !row
  func.return
}

// CHECK-LABEL: @temporary_escapes
// CHECK: memref.alloc
func.func @temporary_escapes(%x: !row, %c: i1, %y: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %alias = arith.select %c, %a, %y : !row
  linalg.log ins(%a : !row) outs(%out : !row)
  linalg.abs ins(%alias : !row) outs(%y : !row)
  func.return
}

// An element would be overwritten before it is read.
// CHECK-LABEL: @reversed
// CHECK: memref.alloc
func.func @reversed(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a : !row) outs(%out : !row) {
  ^bb0(%e: f32, %old: f32):
    %n = arith.negf %e : f32
    linalg.yield %n : f32
  }
  func.return
}

// CHECK-LABEL: @also_reversed
// CHECK: memref.alloc
func.func @also_reversed(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a, %a : !row, !row) outs(%out : !row) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    %s = arith.addf %e, %f : f32
    linalg.yield %s : f32
  }
  func.return
}

// CHECK-LABEL: @other_element_type
// CHECK: memref.alloc
func.func @other_element_type(%x: !row, %out: memref<8xi32> {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a : !row) outs(%out : memref<8xi32>) {
  ^bb0(%e: f32, %old: i32):
    %n = arith.fptosi %e : f32 to i32
    linalg.yield %n : i32
  }
  func.return
}

// CHECK-LABEL: @accumulates
// CHECK: memref.alloc
func.func @accumulates(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%a : !row) outs(%out : !row) {
  ^bb0(%e: f32, %old: f32):
    %s = arith.addf %e, %old : f32
    linalg.yield %s : f32
  }
  func.return
}

// Each iteration needs the temporary again.
// CHECK-LABEL: @allocated_outside
// CHECK: memref.alloc
func.func @allocated_outside(%x: !row, %n: index, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  scf.for %i = %n to %n step %n {
    linalg.log ins(%a : !row) outs(%out : !row)
  }
  func.return
}

// CHECK-LABEL: @into_itself
// CHECK: memref.alloc
func.func @into_itself(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.log ins(%a : !row) outs(%a : !row)
  linalg.abs ins(%x : !row) outs(%out : !row)
  func.return
}

// The fill touches the window while the temporary would be in it.
// CHECK-LABEL: @overlapping_window
// CHECK: memref.alloc
func.func @overlapping_window(%x: !row, %e: f32, %out: memref<32xf32> {glow.output = 0}) {
  %own = memref.subview %out[2] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: 2>>
  %other = memref.subview %out[4] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: 4>>
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.fill ins(%e : f32) outs(%other : memref<8xf32, strided<[1], offset: 4>>)
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: 2>>
  func.return
}

// CHECK-LABEL: @window_apart
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @window_apart(%x: !row, %e: f32, %out: memref<32xf32> {glow.output = 0}) {
  %own = memref.subview %out[2] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: 2>>
  %other = memref.subview %out[16] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: 16>>
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.fill ins(%e : f32) outs(%other : memref<8xf32, strided<[1], offset: 16>>)
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: 2>>
  func.return
}

// CHECK-LABEL: @strided_window
// CHECK: memref.alloc
func.func @strided_window(%x: !row, %e: f32, %out: memref<32xf32> {glow.output = 0}) {
  %own = memref.subview %out[12] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: 12>>
  %other = memref.subview %out[1] [8] [2] : memref<32xf32> to memref<8xf32, strided<[2], offset: 1>>
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.fill ins(%e : f32) outs(%other : memref<8xf32, strided<[2], offset: 1>>)
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: 12>>
  func.return
}

// CHECK-LABEL: @window_of_a_window
// CHECK: memref.alloc
func.func @window_of_a_window(%x: !row, %e: f32, %out: memref<32xf32> {glow.output = 0}) {
  %own = memref.subview %out[16] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: 16>>
  %half = memref.subview %out[16] [16] [1] : memref<32xf32> to memref<16xf32, strided<[1], offset: 16>>
  %other = memref.subview %half[0] [8] [1] : memref<16xf32, strided<[1], offset: 16>> to memref<8xf32, strided<[1], offset: 16>>
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.fill ins(%e : f32) outs(%other : memref<8xf32, strided<[1], offset: 16>>)
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: 16>>
  func.return
}

// CHECK-LABEL: @call_needs_a_dense_buffer
// CHECK: memref.alloc
func.func @call_needs_a_dense_buffer(%x: !row, %out: memref<8xf32, strided<[2]>> {glow.output = 0}) {
  %a = memref.alloc() : !row
  func.call @fill(%a) : (!row) -> ()
  memref.copy %a, %out : !row to memref<8xf32, strided<[2]>>
  func.return
}

// CHECK-LABEL: @collapsed_after_a_call
// CHECK: memref.alloc
func.func @collapsed_after_a_call(%x: !row, %out: memref<8xf32, strided<[2]>> {glow.output = 0}) {
  %a = memref.alloc() : memref<2x4xf32>
  func.call @fill_square(%a) : (memref<2x4xf32>) -> ()
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x4xf32> into !row
  memref.copy %flat, %out : !row to memref<8xf32, strided<[2]>>
  func.return
}

// CHECK-LABEL: @collapsed_before_a_call
// CHECK: memref.alloc
func.func @collapsed_before_a_call(%x: !row, %out: memref<8xf32, strided<[2]>> {glow.output = 0}) {
  %a = memref.alloc() : memref<2x4xf32>
  %flat = memref.collapse_shape %a [[0, 1]] : memref<2x4xf32> into !row
  func.call @fill(%flat) : (!row) -> ()
  memref.copy %flat, %out : !row to memref<8xf32, strided<[2]>>
  func.return
}

// No view of the output has one axis.
// CHECK-LABEL: @expanded
// CHECK: memref.alloc
func.func @expanded(%x: !row, %out: memref<2x4xf32, strided<[8, 1]>> {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %square = memref.expand_shape %a [[0, 1]] output_shape [2, 4] : !row into memref<2x4xf32>
  memref.copy %square, %out : memref<2x4xf32> to memref<2x4xf32, strided<[8, 1]>>
  func.return
}

// CHECK-LABEL: @expanded_and_collapsed
// CHECK: memref.alloc
func.func @expanded_and_collapsed(%x: !row, %out: memref<8xf32, strided<[2]>> {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %square = memref.expand_shape %a [[0, 1]] output_shape [2, 4] : !row into memref<2x4xf32>
  %flat = memref.collapse_shape %square [[0, 1]] : memref<2x4xf32> into !row
  memref.copy %flat, %out : !row to memref<8xf32, strided<[2]>>
  func.return
}

// CHECK-LABEL: @dynamic_collapse
// CHECK: memref.alloc
func.func @dynamic_collapse(%x: !row, %n: index, %e: f32, %out: memref<?xf32> {glow.output = 0}) {
  %a = memref.alloc(%n) : memref<?x4xf32>
  linalg.fill ins(%e : f32) outs(%a : memref<?x4xf32>)
  %flat = memref.collapse_shape %a [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  memref.copy %flat, %out : memref<?xf32> to memref<?xf32>
  func.return
}

// CHECK-LABEL: @dynamic_collapse_into_a_window
// CHECK: memref.alloc
func.func @dynamic_collapse_into_a_window(%x: !row, %n: index, %e: f32, %out: memref<?xf32, strided<[2]>> {glow.output = 0}) {
  %a = memref.alloc(%n) : memref<?x4xf32>
  linalg.fill ins(%e : f32) outs(%a : memref<?x4xf32>)
  %flat = memref.collapse_shape %a [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  memref.copy %flat, %out : memref<?xf32> to memref<?xf32, strided<[2]>>
  func.return
}

// CHECK-LABEL: @same_type_after_a_reshape
// CHECK: memref.alloc
func.func @same_type_after_a_reshape(%x: !row, %n: index, %e: f32, %out: memref<?x4xf32> {glow.output = 0}) {
  %a = memref.alloc(%n) : memref<?x4xf32>
  linalg.fill ins(%e : f32) outs(%a : memref<?x4xf32>)
  %flat = memref.collapse_shape %a [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  %again = memref.expand_shape %flat [[0, 1]] output_shape [%n, 4] : memref<?xf32> into memref<?x4xf32>
  memref.copy %again, %out : memref<?x4xf32> to memref<?x4xf32>
  func.return
}

// The load cannot move above the exponential.
// CHECK-LABEL: @place_is_loaded_later
// CHECK: memref.alloc
func.func @place_is_loaded_later(%x: !row, %place: memref<index>, %out: memref<32xf32> {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %i = memref.load %place[] : memref<index>
  %own = memref.subview %out[%i] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: ?>>
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: ?>>
  func.return
}

// Both copies go.
// CHECK-LABEL: @update
// CHECK-NEXT: memref.store %e, %out
// CHECK-NEXT: return
func.func @update(%x: !row, %e: f32, %i: index, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  memref.copy %out, %a : !row to !row
  memref.store %e, %a[%i] : !row
  memref.copy %a, %out : !row to !row
  func.return
}

// CHECK-LABEL: @starts_as_another_buffer
// CHECK-NEXT: memref.copy %x, %out
func.func @starts_as_another_buffer(%x: !row, %e: f32, %i: index, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  memref.copy %x, %a : !row to !row
  memref.store %e, %a[%i] : !row
  memref.copy %a, %out : !row to !row
  func.return
}

// CHECK-LABEL: @starts_as_a_function_of_the_output
// CHECK: linalg.exp
func.func @starts_as_a_function_of_the_output(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%out : !row) outs(%a : !row)
  memref.copy %a, %out : !row to !row
  func.return
}

// CHECK-LABEL: @conditional_update
// CHECK: memref.alloc
func.func @conditional_update(%x: !row, %c: i1, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  scf.if %c {
    memref.copy %out, %a : !row to !row
  }
  memref.copy %a, %out : !row to !row
  func.return
}

func.func private @fill(!row)
func.func private @fill_square(memref<2x4xf32>)

// CHECK-LABEL: @reads_one_column
// CHECK: memref.alloc
func.func @reads_one_column(%x: !row, %start: f32, %out: memref<8x1xf32> {glow.output = 0}) {
  %a = memref.alloc() : memref<8x4xf32>
  linalg.fill ins(%start : f32) outs(%a : memref<8x4xf32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, 0)>, affine_map<(i) -> (i, 0)>],
      iterator_types = ["parallel"]} ins(%a : memref<8x4xf32>) outs(%out : memref<8x1xf32>) {
  ^bb0(%e: f32, %old: f32):
    %n = arith.negf %e : f32
    linalg.yield %n : f32
  }
  func.return
}

// CHECK-LABEL: @reshaped_destination_is_written
// CHECK: memref.alloc
func.func @reshaped_destination_is_written(%x: !row, %e: f32, %out: memref<16xf32> {glow.output = 0}) {
  %own = memref.subview %out[0] [8] [1] : memref<16xf32> to memref<8xf32, strided<[1]>>
  %all = memref.expand_shape %out [[0, 1]] output_shape [4, 4] : memref<16xf32> into memref<4x4xf32>
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.fill ins(%e : f32) outs(%all : memref<4x4xf32>)
  memref.copy %a, %own : !row to memref<8xf32, strided<[1]>>
  func.return
}

// CHECK-LABEL: @only_used_in_a_loop
// CHECK: memref.alloc
func.func @only_used_in_a_loop(%x: !row, %n: index, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  scf.for %i = %n to %n step %n {
    linalg.exp ins(%x : !row) outs(%a : !row)
    linalg.log ins(%a : !row) outs(%out : !row)
  }
  func.return
}

// CHECK-LABEL: @read_afterwards
// CHECK: memref.alloc
func.func @read_afterwards(%x: !row, %y: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  linalg.log ins(%a : !row) outs(%out : !row)
  linalg.abs ins(%a : !row) outs(%y : !row)
  func.return
}

// CHECK-LABEL: @dynamic
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @dynamic(%x: !row, %n: index, %e: f32, %out: memref<?xf32> {glow.output = 0}) {
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%e : f32) outs(%a : memref<?xf32>)
  memref.copy %a, %out : memref<?xf32> to memref<?xf32>
  func.return
}

// CHECK-LABEL: @reshaped_and_back
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @reshaped_and_back(%x: !row, %out: !row {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %square = memref.expand_shape %a [[0, 1]] output_shape [2, 4] : !row into memref<2x4xf32>
  %flat = memref.collapse_shape %square [[0, 1]] : memref<2x4xf32> into !row
  memref.copy %flat, %out : !row to !row
  func.return
}

// CHECK-LABEL: @no_elements
// CHECK: memref.alloc
func.func @no_elements(%x: !row, %e: f32, %out: memref<0xf32> {glow.output = 0}) {
  %a = memref.alloc() : memref<0x4xf32>
  linalg.fill ins(%e : f32) outs(%a : memref<0x4xf32>)
  %flat = memref.collapse_shape %a [[0, 1]] : memref<0x4xf32> into memref<0xf32>
  memref.copy %flat, %out : memref<0xf32> to memref<0xf32>
  func.return
}

// CHECK-LABEL: @place_is_loaded_earlier
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @place_is_loaded_earlier(%x: !row, %place: memref<index>, %out: memref<32xf32> {glow.output = 0}) {
  %i = memref.load %place[] : memref<index>
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %own = memref.subview %out[%i] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: ?>>
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: ?>>
  func.return
}

// CHECK-LABEL: @place_comes_from_a_branch
// CHECK: memref.alloc
func.func @place_comes_from_a_branch(%x: !row, %c: i1, %n: index, %out: memref<32xf32> {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %twice = arith.addi %n, %n : index
  %i = scf.if %c -> index {
    scf.yield %twice : index
  } else {
    scf.yield %n : index
  }
  %own = memref.subview %out[%i] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: ?>>
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: ?>>
  func.return
}

// CHECK-LABEL: @place_depends_on_the_temporary
// CHECK: memref.alloc
func.func @place_depends_on_the_temporary(%x: !row, %axis: index, %out: memref<32xf32> {glow.output = 0}) {
  %a = memref.alloc() : !row
  linalg.exp ins(%x : !row) outs(%a : !row)
  %i = memref.dim %a, %axis : !row
  %own = memref.subview %out[%i] [8] [1] : memref<32xf32> to memref<8xf32, strided<[1], offset: ?>>
  memref.copy %a, %own : !row to memref<8xf32, strided<[1], offset: ?>>
  func.return
}
