// RUN: glow-opt %s --allow-unregistered-dialect --loop-invariant-code-motion | filecheck %s

// The loop may take no step, so what could fail stays in it.
// CHECK-LABEL: @any_length(
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: memref.load
// CHECK-NEXT: "my.use"
func.func @any_length(%a: index, %n: index, %t: tensor<?xf32>, %m: memref<f32>) {
  scf.for %i = %a to %n step %a {
    %0 = arith.addi %a, %n : index
    %1 = arith.muli %0, %i : index
    %2 = arith.divsi %a, %n : index
    %3 = tensor.extract %t[%a] : tensor<?xf32>
    %4 = memref.load %m[] : memref<f32>
    %5 = "my.use"() : () -> f32
  }
  return
}

// The first division is certain to run. The check guards the second.
// CHECK-LABEL: @known_length(
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.for
// CHECK-NEXT: cf.assert
// CHECK-NEXT: arith.remsi
func.func @known_length(%a: i32, %b: i32, %c: i1) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %0 = arith.divsi %a, %b : i32
      cf.assert %c, "a is 0"
      %1 = arith.remsi %b, %a : i32
    }
  }
  return
}

// None of these is certain to take a step, so what could fail stays inside.
// CHECK-LABEL: @uncertain(
// CHECK: scf.for
// CHECK-NEXT: index.divs
// CHECK: scf.for
// CHECK-NEXT: tensor.collapse_shape
// CHECK: scf.for
// CHECK-NEXT: arith.divsi
// CHECK: scf.parallel
// CHECK-NEXT: arith.divsi
func.func @uncertain(%t: tensor<?x?xindex>, %m: memref<index>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %n to %c1 step %c1 {
    %0 = index.divs %c1, %n
    memref.store %0, %m[] : memref<index>
  }
  scf.for %i = %c0 to %n step %c1 {
    %0 = tensor.collapse_shape %t [[0, 1]] : tensor<?x?xindex> into tensor<?xindex>
    "my.show"(%0) : (tensor<?xindex>) -> ()
  }
  scf.for %i = %c1 to %c0 step %c1 {
    %0 = arith.divsi %c1, %n : index
    memref.store %0, %m[] : memref<index>
  }
  scf.parallel (%i, %j) = (%c0, %c1) to (%c1, %c1) step (%c1, %c1) {
    %0 = arith.divsi %c1, %n : index
    memref.store %0, %m[] : memref<index>
  }
  return
}

// CHECK-LABEL: @branch(
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.addi
func.func @branch(%c: i1, %m: memref<index>, %n: index) {
  scf.if %c {
    %0 = arith.addi %n, %n : index
    memref.store %0, %m[] : memref<index>
  }
  return
}
