// RUN: glow-opt %s --update-in-place | filecheck %s

!m = memref<4x4xf32>
!v = vector<4x4xf32>
!row = memref<16xf32>

// The vector is written transposed, straight into the output.
// CHECK-LABEL: @transposed
// CHECK-NOT: memref.alloc
// CHECK: vector.transfer_write %v, %out{{.*}}permutation_map
// CHECK-NEXT: return
func.func @transposed(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  %size = memref.dim %tmp, %i : !m
  linalg.transpose ins(%tmp : !m) outs(%out : !m) permutation = [1, 0]
  return
}

// In the other cases, the temporary stays.
// CHECK-LABEL: @computes
// CHECK: memref.alloc
func.func @computes(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  linalg.generic {indexing_maps = [affine_map<(y, x) -> (x, y)>, affine_map<(y, x) -> (y, x)>],
      iterator_types = ["parallel", "parallel"]} ins(%tmp : !m) outs(%out : !m) {
  ^bb0(%e: f32, %old: f32):
    %n = arith.negf %e : f32
    linalg.yield %n : f32
  }
  return
}

// CHECK-LABEL: @computes_in_vain
// CHECK: memref.alloc
func.func @computes_in_vain(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  linalg.generic {indexing_maps = [affine_map<(y, x) -> (x, y)>, affine_map<(y, x) -> (y, x)>],
      iterator_types = ["parallel", "parallel"]} ins(%tmp : !m) outs(%out : !m) {
  ^bb0(%e: f32, %old: f32):
    %n = arith.negf %e : f32
    linalg.yield %e : f32
  }
  return
}

// CHECK-LABEL: @second_input
// CHECK: memref.alloc
func.func @second_input(%v: !v, %i: index, %pad: f32, %other: !m, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  linalg.generic {indexing_maps = [affine_map<(y, x) -> (x, y)>, affine_map<(y, x) -> (y, x)>, affine_map<(y, x) -> (y, x)>],
      iterator_types = ["parallel", "parallel"]} ins(%tmp, %other : !m, !m) outs(%out : !m) {
  ^bb0(%e: f32, %f: f32, %old: f32):
    linalg.yield %e : f32
  }
  return
}

// CHECK-LABEL: @yields_another_value
// CHECK: memref.alloc
func.func @yields_another_value(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  linalg.generic {indexing_maps = [affine_map<(y, x) -> (x, y)>, affine_map<(y, x) -> (y, x)>],
      iterator_types = ["parallel", "parallel"]} ins(%tmp : !m) outs(%out : !m) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %pad : f32
  }
  return
}

// CHECK-LABEL: @broadcasts
// CHECK: memref.alloc
func.func @broadcasts(%v: !v, %i: index, %pad: f32, %out: memref<4x4x2xf32> {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  linalg.generic {indexing_maps = [affine_map<(y, x, z) -> (x, y)>, affine_map<(y, x, z) -> (y, x, z)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%tmp : !m) outs(%out : memref<4x4x2xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  return
}

// CHECK-LABEL: @copies_one_row
// CHECK: memref.alloc
func.func @copies_one_row(%v: !v, %i: index, %pad: f32, %out: memref<4xf32> {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  linalg.generic {indexing_maps = [affine_map<(x) -> (1, x)>, affine_map<(x) -> (x)>],
      iterator_types = ["parallel"]} ins(%tmp : !m) outs(%out : memref<4xf32>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  return
}

// CHECK-LABEL: @gaps_in_the_output
// CHECK: memref.alloc
func.func @gaps_in_the_output(%v: !v, %i: index, %pad: f32, %out: memref<4x4xf32, strided<[8, 2]>> {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  linalg.generic {indexing_maps = [affine_map<(y, x) -> (x, y)>, affine_map<(y, x) -> (y, x)>],
      iterator_types = ["parallel", "parallel"]} ins(%tmp : !m) outs(%out : memref<4x4xf32, strided<[8, 2]>>) {
  ^bb0(%e: f32, %old: f32):
    linalg.yield %e : f32
  }
  return
}

// CHECK-LABEL: @scalar_store
// CHECK: memref.alloc
func.func @scalar_store(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  memref.store %pad, %tmp[%i, %i] : !m
  linalg.transpose ins(%tmp : !m) outs(%out : !m) permutation = [1, 0]
  return
}

// CHECK-LABEL: @never_written
// CHECK: memref.alloc
func.func @never_written(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  linalg.transpose ins(%tmp : !m) outs(%out : !m) permutation = [1, 0]
  return
}

// CHECK-LABEL: @reshape_has_another_reader
// CHECK: vector.transfer_write %v, %tmp
func.func @reshape_has_another_reader(%v: !v, %i: index, %pad: f32, %out: memref<8x2xf32> {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  %flat = memref.collapse_shape %tmp [[0, 1]] : !m into !row
  %e = memref.load %flat[%i] : !row
  vector.print %e : f32
  %square = memref.expand_shape %flat [[0, 1]] output_shape [2, 8] : !row into memref<2x8xf32>
  linalg.transpose ins(%square : memref<2x8xf32>) outs(%out : memref<8x2xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: @irregular_mask
// CHECK: memref.alloc
func.func @irregular_mask(%v: !v, %i: index, %pad: f32, %mask: vector<4x4xi1>, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i], %mask {in_bounds = [true, true]} : !v, !m
  linalg.transpose ins(%tmp : !m) outs(%out : !m) permutation = [1, 0]
  return
}

// CHECK-LABEL: @padding_shows
// CHECK: memref.alloc
func.func @padding_shows(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  %old = vector.transfer_read %tmp[%i, %i], %pad : !m, !v
  vector.print %old : !v
  linalg.transpose ins(%tmp : !m) outs(%out : !m) permutation = [1, 0]
  return
}

// CHECK-LABEL: @repeats_a_row
// CHECK: memref.alloc
func.func @repeats_a_row(%v: !v, %i: index, %pad: f32, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %v, %tmp[%i, %i] {in_bounds = [true, true]} : !v, !m
  %old = vector.transfer_read %tmp[%i, %i], %pad {in_bounds = [true, true], permutation_map = affine_map<(y, x) -> (0, x)>} : !m, !v
  vector.print %old : !v
  linalg.transpose ins(%tmp : !m) outs(%out : !m) permutation = [1, 0]
  return
}

// CHECK-LABEL: @no_axes
// CHECK: memref.alloc
func.func @no_axes(%v: !v, %i: index, %pad: f32, %one: vector<f32>, %out: !m {glow.output = 0}) {
  %tmp = memref.alloc() : !m
  vector.transfer_write %one, %tmp[%i, %i] : vector<f32>, !m
  linalg.transpose ins(%tmp : !m) outs(%out : !m) permutation = [1, 0]
  return
}
