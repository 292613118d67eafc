// RUN: glow-opt %s --split-input-file --convert-vector-to-scf | filecheck %s
// RUN: glow-opt %s --split-input-file --convert-vector-to-scf='full-unroll lower-tensors' | filecheck %s --check-prefix=UNROLLED

// A row past the end is padding.
// CHECK-LABEL: @read
// CHECK: %[[SLOT:.*]] = memref.alloca() : memref<vector<2x8xf32>>
// CHECK: vector.type_cast %[[SLOT]]
// CHECK: scf.for
// CHECK: scf.if
// CHECK: vector.transfer_read {{.*}} vector<8xf32>
// CHECK: else
// CHECK: memref.load %[[SLOT]][]
// UNROLLED-LABEL: @read
// UNROLLED-NOT: scf.for
// UNROLLED-COUNT-2: vector.transfer_read {{.*}} vector<8xf32>
func.func @read(%x: memref<?x?xf32>, %i: index, %padding: f32) -> vector<2x8xf32> {
  %0 = vector.transfer_read %x[%i, %i], %padding : memref<?x?xf32>, vector<2x8xf32>
  return %0 : vector<2x8xf32>
}

// -----

// The elements of a column are not neighbours, and nor are those of a strided row.
// CHECK-LABEL: @strided
// CHECK: scf.for
// CHECK-NOT: scf.if
// CHECK: memref.store {{.*}} %x
// CHECK: scf.for
// CHECK: memref.store {{.*}} %y
func.func @strided(%x: memref<8x8xf32>, %y: memref<8xf32, strided<[2]>>, %i: index, %v: vector<4xf32>) {
  vector.transfer_write %v, %x[%i, %i] {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>}
      : vector<4xf32>, memref<8x8xf32>
  vector.transfer_write %v, %y[%i] : vector<4xf32>, memref<8xf32, strided<[2]>>
  return
}

// -----

// CHECK-LABEL: @tensor
// CHECK-NEXT: vector.transfer_write {{.*}} vector<2x8xf32>
// UNROLLED-LABEL: @tensor
// UNROLLED-COUNT-2: vector.transfer_write {{.*}} vector<8xf32>
func.func @tensor(%x: tensor<8x8xf32>, %i: index, %v: vector<2x8xf32>) -> tensor<8x8xf32> {
  %0 = vector.transfer_write %v, %x[%i, %i] : vector<2x8xf32>, tensor<8x8xf32>
  return %0 : tensor<8x8xf32>
}

// -----

// A dense row, one element, a masked transfer and scalable vectors stay, and so do the prints of scalars and marks.
// CHECK-LABEL: @staying
// CHECK-NOT: {{(scf|memref)\.}}
// CHECK: return
func.func @staying(%x: memref<8x8xf32>, %i: index, %row: vector<8xf32>, %one: vector<f32>, %tile: vector<2x8xf32>,
    %mask: vector<2x8xi1>, %scalable: vector<2x[8]xf32>) {
  vector.transfer_write %row, %x[%i, %i] : vector<8xf32>, memref<8x8xf32>
  vector.transfer_write %one, %x[%i, %i] : vector<f32>, memref<8x8xf32>
  vector.mask %mask { vector.transfer_write %tile, %x[%i, %i] : vector<2x8xf32>, memref<8x8xf32> } : vector<2x8xi1>
  vector.transfer_write %scalable, %x[%i, %i] : vector<2x[8]xf32>, memref<8x8xf32>
  vector.print %scalable : vector<2x[8]xf32>
  vector.print %i : index
  vector.print punctuation <comma>
  return
}

// -----

// CHECK-LABEL: @print
// CHECK: vector.print punctuation <open>
// CHECK: scf.for
// CHECK: vector.print punctuation <comma>
// CHECK: vector.print %{{.*}} : f32 punctuation <no_punctuation>
// CHECK: vector.print punctuation <close>
// CHECK-NEXT: vector.print
func.func @print(%v: vector<4xf32>) {
  vector.print %v : vector<4xf32>
  return
}
