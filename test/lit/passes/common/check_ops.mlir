// RUN: not glow-opt %s --pass-pipeline='builtin.module(check-ops)' 2>&1 | filecheck %s

// A tensor may lack a rank on its way to a function.
// CHECK-NOT: tensor.cast
// CHECK-NOT: func.call
func.func private @show(tensor<*xf32>)
func.func @shown(%x: tensor<4xf32>) {
  %0 = tensor.cast %x : tensor<4xf32> to tensor<*xf32>
  func.call @show(%0) : (tensor<*xf32>) -> ()
  return
}

// CHECK: 'complex.abs' cannot run: complex numbers are not supported (and 1 more like it)
// CHECK: 'arith.addf' cannot run: scalable vectors are not supported
// CHECK: 'tensor.rank' cannot run: a tensor needs a rank
// CHECK: 'arith.truncf' cannot run: a float of fewer than 16 bits is only rounded to the nearest even value
// CHECK: 'arith.extf' cannot run: the element type f80 is not supported
// CHECK: 'memref.alloc' cannot run: only a memref without a layout can be allocated
// CHECK: 'memref.alloca' cannot run: a memref cannot hold memrefs
// CHECK: 'memref.dealloc' cannot run: the layout of {{.*}} has no strides
// CHECK: 'tensor.empty' cannot run: complex numbers are not supported
// CHECK-NOT: cannot run
func.func @refused(%z: complex<f32>, %v: vector<[4]xf32>, %t: tensor<*xf32>, %m: memref<8xf32, affine_map<(i) -> (i mod 2)>>) {
  %0 = complex.abs %z : complex<f32>
  %1 = complex.abs %z : complex<f32>
  %2 = arith.addf %v, %v : vector<[4]xf32>
  %3 = tensor.rank %t : tensor<*xf32>
  %4 = arith.truncf %0 upward : f32 to f8E5M2
  %5 = arith.extf %0 : f32 to f80
  %6 = memref.alloc() : memref<4xf32, strided<[2]>>
  %7 = memref.alloca() : memref<memref<f32>>
  memref.dealloc %m : memref<8xf32, affine_map<(i) -> (i mod 2)>>
  %8 = tensor.empty() : tensor<2xcomplex<f32>>
  %9 = arith.truncf %0 : f32 to f8E5M2
  return
}
