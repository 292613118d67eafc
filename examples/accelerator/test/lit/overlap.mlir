// RUN: glow-opt %s --split-input-file -p systolic-overlap-transfers | filecheck %s

// CHECK-LABEL: @next_tile
// CHECK-NEXT: systolic.load target=64
// CHECK-NEXT: systolic.load target=128
// CHECK-NEXT: systolic.store
// CHECK-NEXT: systolic.multiply
func.func @next_tile() {
  systolic.store target=1000 source=0 shape=[64] strides=[1]
  systolic.load target=64 source=0 shape=[64] strides=[1]
  systolic.load target=128 source=64 shape=[64] strides=[1]
  systolic.multiply sums=256 data=64 weights=128 m=8 k=8 n=8 zero=0 signed=1 accumulate=0
  func.return
}

// -----

// The first load reads what is stored, as the next layer does. The second overwrites what is to be stored.
// CHECK-LABEL: @hazards
// CHECK-NEXT: systolic.store
// CHECK-NEXT: systolic.load
// CHECK-NEXT: systolic.store
// CHECK-NEXT: systolic.load
func.func @hazards() {
  systolic.store target=1000 source=0 shape=[64] strides=[1]
  systolic.load target=64 source=1063 shape=[64] strides=[1]
  systolic.store target=2000 source=64 shape=[64] strides=[1]
  systolic.load target=127 source=0 shape=[64] strides=[1]
  func.return
}
