// RUN: glow-opt %s --split-input-file --instrument-reads --mlir-print-debuginfo --mlir-print-local-scope | filecheck %s

// The loop writes %y, so each access to that keeps its own check.
// CHECK-LABEL: @main
// CHECK: func.call @glow_sanitizer_access(%c0, %{{.*}}, %c32, %c2, %c0)
// CHECK-NEXT: scf.forall
// CHECK-NEXT: memref.load {{.*}}glow.checked
// CHECK-NOT: glow.checked
func.func @main(%x: memref<4x8xf32>, %y: memref<4xf32>) {
  scf.forall (%i) in (4) {
    %0 = memref.load %x[%i, %i] : memref<4x8xf32>
    %1 = memref.load %y[%i] : memref<4xf32>
    memref.store %0, %y[%i] : memref<4xf32>
  }
  return
}

// -----

// One buffer is read outside any loop, one has gaps, and one escapes. The caller of @helper may be a parallel loop.
// CHECK-LABEL: @main
// CHECK-NOT: glow_sanitizer
func.func @main(%x: memref<4xf32>, %y: memref<4xf32, strided<[2]>>, %z: memref<4xf32>, %j: index) -> memref<4xf32> {
  %0 = memref.load %x[%j] : memref<4xf32>
  scf.forall (%i) in (4) {
    %1 = memref.load %y[%i] : memref<4xf32, strided<[2]>>
    %2 = memref.load %z[%i] : memref<4xf32>
  }
  return %z : memref<4xf32>
}
func.func private @helper(%x: memref<4xf32>) {
  scf.forall (%i) in (4) { %0 = memref.load %x[%i] : memref<4xf32> }
  return
}

// -----

// A caller may be writing to these on another thread, or they are cut into views, or their elements are too wide.
// CHECK-LABEL: func.func private @shared
// CHECK-NOT: glow.checked
memref.global "private" @table : memref<8xf32> = uninitialized
func.func private @shared(%bytes: memref<32xi8>, %n: index) {
  %global = memref.get_global @table : memref<8xf32>
  %view = memref.view %bytes[%n][] : memref<32xi8> to memref<8xf32>
  %own = memref.alloc() : memref<32xi8>
  %part = memref.view %own[%n][] : memref<32xi8> to memref<2xf32>
  %wide = memref.alloc() : memref<8xi128>
  scf.for %i = %n to %n step %n {
    %0 = memref.load %global[%i] : memref<8xf32>
    %1 = memref.load %view[%i] : memref<8xf32>
    %2 = memref.load %part[%i] : memref<2xf32>
    %3 = memref.load %wide[%i] : memref<8xi128>
  }
  return
}
func.func private @borrow() -> memref<8xf32>
func.func @main(%c: i1, %n: index) {
  %own = memref.alloc() : memref<8xf32>
  %borrowed = func.call @borrow() : () -> memref<8xf32>
  scf.for %i = %n to %n step %n { %0 = memref.load %borrowed[%i] : memref<8xf32> }
  scf.if %c {
    %global = memref.get_global @table : memref<8xf32>
    scf.for %i = %n to %n step %n { %0 = memref.load %global[%i] : memref<8xf32> }
  }
  cf.br ^next
^next:
  scf.for %i = %n to %n step %n { %0 = memref.load %own[%i] : memref<8xf32> }
  return
}
