// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(sink-scalars)' | filecheck %s

#same = affine_map<(i) -> (i)>

// CHECK-LABEL: @scale
// CHECK-NOT: tensor.extract
// CHECK: arith.constant 2.0
// CHECK: linalg.generic
// CHECK: tensor.extract
// CHECK-NOT: arith.constant
// CHECK: linalg.yield
func.func @scale(%x: tensor<8xf32>, %scale: tensor<f32>) -> tensor<8xf32> {
  %s = tensor.extract %scale[] : tensor<f32>
  %two = arith.constant 2.0 : f32
  %e = tensor.empty() : tensor<8xf32>
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<8xf32>) outs(%e : tensor<8xf32>) {
  ^bb0(%a: f32, %unused: f32):
    %product = arith.mulf %a, %s : f32
    %sum = arith.addf %product, %two : f32
    linalg.yield %sum : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @check
// CHECK: %[[FLAG:.*]] = linalg.generic
// CHECK: arith.cmpf
// CHECK: linalg.fill
// CHECK: %[[PASSED:.*]] = tensor.extract %[[FLAG]][]
// CHECK-NEXT: cf.assert %[[PASSED]]
// CHECK-NEXT: func.return
func.func @check(%scale: tensor<f32>) -> tensor<8xf32> {
  %s = tensor.extract %scale[] : tensor<f32>
  %zero = arith.constant 0.0 : f32
  %positive = arith.cmpf ogt, %s, %zero : f32
  cf.assert %positive, "the scale must be positive"
  %e = tensor.empty() : tensor<8xf32>
  %0 = linalg.fill ins(%zero : f32) outs(%e : tensor<8xf32>) -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// A size comes from data, so the host reads that, and no check may wait for the end.
// CHECK-LABEL: @size_from_data
// CHECK: cf.assert
// CHECK: %[[COUNT:.*]] = tensor.extract
// CHECK: linalg.generic
// CHECK-NOT: tensor.extract
// CHECK: linalg.yield %[[COUNT]]
func.func @size_from_data(%flag: tensor<i1>, %count: tensor<i64>) -> tensor<?xi64> {
  %passed = tensor.extract %flag[] : tensor<i1>
  cf.assert %passed, "the count is wrong"
  %n = tensor.extract %count[] : tensor<i64>
  %size = arith.index_cast %n : i64 to index
  %e = tensor.empty(%size) : tensor<?xi64>
  %0 = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%e : tensor<?xi64>) {
  ^bb0(%unused: i64):
    linalg.yield %n : i64
  } -> tensor<?xi64>
  func.return %0 : tensor<?xi64>
}

// The host checks sizes where it stands, and a kernel computes what follows from them.
// CHECK-LABEL: @sizes
// CHECK: cf.assert
// CHECK: linalg.generic
// CHECK-NOT: tensor.dim
// CHECK: arith.index_cast
func.func @sizes(%x: tensor<?xi64>) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xi64>
  %has_some = arith.cmpi ne, %size, %c0 : index
  cf.assert %has_some, "it is empty"
  %n = arith.index_cast %size : index to i64
  %0 = linalg.fill ins(%n : i64) outs(%x : tensor<?xi64>) -> tensor<?xi64>
  func.return %0 : tensor<?xi64>
}

// The host runs this loop and its kernels, so the scalar that it passes on stays outside.
// CHECK-LABEL: @host_loop
// CHECK: arith.addf
// CHECK-NEXT: scf.for
// CHECK-NOT: arith.addf
// CHECK: func.return
func.func @host_loop(%x: tensor<8xf32>, %value: f32, %count: index) -> (tensor<8xf32>, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %twice = arith.addf %value, %value : f32
  %0:2 = scf.for %i = %c0 to %count step %c1 iter_args(%y = %x, %last = %value) -> (tensor<8xf32>, f32) {
    %next = linalg.add ins(%y, %x : tensor<8xf32>, tensor<8xf32>) outs(%y : tensor<8xf32>) -> tensor<8xf32>
    scf.yield %next, %twice : tensor<8xf32>, f32
  }
  func.return %0#0, %0#1 : tensor<8xf32>, f32
}

// A place that comes from data is found inside the kernel, and the element that two ops need is read once.
// CHECK-LABEL: @place_from_data
// CHECK-NOT: tensor.extract
// CHECK: linalg.generic
// CHECK-NEXT: ^bb0
// CHECK-NEXT: tensor.extract %place[]
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.index_cast
// CHECK-NEXT: tensor.extract %table
func.func @place_from_data(%table: tensor<8xf32>, %place: tensor<i64>) -> tensor<8xf32> {
  %root = tensor.extract %place[] : tensor<i64>
  %square = arith.muli %root, %root : i64
  %index = arith.index_cast %square : i64 to index
  %0 = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%table : tensor<8xf32>) {
  ^bb0(%unused: f32):
    %element = tensor.extract %table[%index] : tensor<8xf32>
    linalg.yield %element : f32
  } -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @from_a_memref
// CHECK-NEXT: memref.load
// CHECK-NEXT: linalg.fill
func.func @from_a_memref(%x: tensor<8xf32>, %buffer: memref<f32>) -> tensor<8xf32> {
  %value = memref.load %buffer[] : memref<f32>
  %0 = linalg.fill ins(%value : f32) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  func.return %0 : tensor<8xf32>
}
