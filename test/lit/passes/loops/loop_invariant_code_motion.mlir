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
