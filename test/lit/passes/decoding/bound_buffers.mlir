// RUN: glow-opt %s --split-input-file --pass-pipeline='bound-buffers' | filecheck %s

// A bound follows a size into a call, and a result's size comes back out. Both branches use the caller's memory.
// CHECK: func.func @main(
// CHECK: %[[ROOM:.*]] = memref.alloc() : memref<128xi8>
// CHECK: %[[ROWS:.*]] = func.call @rows(%{{.*}}, %{{.*}}, %[[ROOM]])
// CHECK: memref.view %[[ROOM]][%{{.*}}][%[[ROWS]]]
// CHECK: memref.alloc() : memref<32xi8>
// A size that is read from memory has no bound.
// CHECK: memref.alloc(%{{.*}}) : memref<?xf32>
// CHECK: func.func private @rows({{.*}}: i1, %{{.*}}: memref<128xi8>) -> index
// CHECK-NOT: memref.alloc
// CHECK: scf.if %{{.*}} -> (index)
// CHECK-NOT: memref.alloc
// CHECK: func.return
module attributes {glow.deployment = {name = "net"}, glow.interface = {
    inputs = [{name = "cache", type = "int64", shape = [], is_updated = true}], outputs = []}} {
  func.func @main(%cache: memref<i64>) {
    %c0 = arith.constant 0 : index
    %given = memref.load %cache[] : memref<i64>
    %n = arith.index_cast %given {glow.size = 8} : i64 to index
    %is_empty = arith.cmpi eq, %n, %c0 : index
    %0 = func.call @rows(%n, %is_empty) {glow.fresh_results} : (index, i1) -> memref<?x4xf32>
    %rows = memref.dim %0, %c0 : memref<?x4xf32>
    %1 = memref.alloc(%rows) : memref<?xf32>
    %any = arith.index_cast %given : i64 to index
    %2 = memref.alloc(%any) : memref<?xf32>
    func.call @use(%0, %1, %2) : (memref<?x4xf32>, memref<?xf32>, memref<?xf32>) -> ()
    return
  }
  func.func private @rows(%n: index {glow.size}, %is_empty: i1) -> memref<?x4xf32> {
    %0 = scf.if %is_empty -> memref<?x4xf32> {
      %one = memref.alloc() : memref<1x4xf32>
      %cast = memref.cast %one : memref<1x4xf32> to memref<?x4xf32>
      scf.yield %cast : memref<?x4xf32>
    } else {
      %all = memref.alloc(%n) : memref<?x4xf32>
      scf.yield %all : memref<?x4xf32>
    }
    return %0 : memref<?x4xf32>
  }
  func.func private @use(memref<?x4xf32>, memref<?xf32>, memref<?xf32>)
}

// -----

// Without a C interface, the host's allocator serves.
// CHECK-LABEL: @hosted
// CHECK: memref.alloc(%{{.*}}) : memref<?xf32>
module attributes {glow.interface = {inputs = [{name = "cache", type = "int64", shape = [], is_updated = true}], outputs = []}} {
  func.func @hosted(%cache: memref<i64>) {
    %given = memref.load %cache[] : memref<i64>
    %n = arith.index_cast %given {glow.size = 8} : i64 to index
    %0 = memref.alloc(%n) : memref<?xf32>
    func.call @use(%0) : (memref<?xf32>) -> ()
    return
  }
  func.func private @use(memref<?xf32>)
}

// -----

// It is no decoder.
// CHECK-LABEL: @other
// CHECK: memref.alloc(%{{.*}}) : memref<?xf32>
module attributes {glow.deployment = {name = "net"}, glow.interface = {inputs = [{name = "x", type = "int64", shape = []}], outputs = []}} {
  func.func @other(%x: memref<i64>) {
    %given = memref.load %x[] : memref<i64>
    %n = arith.index_cast %given {glow.size = 8} : i64 to index
    %0 = memref.alloc(%n) : memref<?xf32>
    func.call @use(%0) : (memref<?xf32>) -> ()
    return
  }
  func.func private @use(memref<?xf32>)
}

// -----

// A layout is kept. No buffer that is handed on is allocated inside with a bound, so none gets memory from outside.
// CHECK-LABEL: @left_alone
// CHECK: memref.alloc() : memref<4xf32>
// CHECK: memref.alloc(%n) : memref<?xf32, strided<[2]>>
// CHECK: scf.if %c -> (memref<4xf32>)
// CHECK: scf.if %c -> (memref<?xf32>)
// CHECK: scf.if %c -> (index)
// CHECK: @same(%x: memref<4xf32>) -> memref<4xf32>
module attributes {glow.deployment = {name = "net"}, glow.interface = {
    inputs = [{name = "cache", type = "int64", shape = [], is_updated = true}], outputs = []}} {
  func.func @left_alone(%cache: memref<i64>) {
    %given = memref.load %cache[] : memref<i64>
    %n = arith.index_cast %given {glow.size = 8} : i64 to index
    %any = arith.index_cast %given : i64 to index
    %c = arith.cmpi eq, %n, %any : index
    %fixed = memref.alloc() : memref<4xf32>
    %spaced = memref.alloc(%n) : memref<?xf32, strided<[2]>>
    %outer = scf.if %c -> memref<4xf32> { scf.yield %fixed : memref<4xf32> } else { scf.yield %fixed : memref<4xf32> }
    %unbounded = scf.if %c -> memref<?xf32> {
      %0 = memref.alloc(%any) : memref<?xf32>
      scf.yield %0 : memref<?xf32>
    } else {
      %1 = memref.alloc(%any) : memref<?xf32>
      scf.yield %1 : memref<?xf32>
    }
    %size = scf.if %c -> index { scf.yield %n : index } else { scf.yield %any : index }
    %same = func.call @same(%outer) : (memref<4xf32>) -> memref<4xf32>
    func.call @use(%spaced, %unbounded, %size) : (memref<?xf32, strided<[2]>>, memref<?xf32>, index) -> ()
    return
  }
  func.func private @same(%x: memref<4xf32>) -> memref<4xf32> { return %x : memref<4xf32> }
  func.func private @use(memref<?xf32, strided<[2]>>, memref<?xf32>, index)
}

// -----

// A scalar result stays beside the sizes, and a function that nothing calls keeps its results.
// CHECK-LABEL: @mixed_results
// CHECK-SAME: -> memref<4xf32>
// CHECK: func.func private @pair(%{{.*}}: memref<16xi8>) -> i1
module attributes {glow.deployment = {name = "net"}, glow.interface = {
    inputs = [{name = "cache", type = "int64", shape = [], is_updated = true}], outputs = []}} {
  func.func @mixed_results(%cache: memref<i64>) -> memref<4xf32> {
    %0:2 = func.call @pair() : () -> (i1, memref<4xf32>)
    %1 = memref.alloc() : memref<4xf32>
    return %1 : memref<4xf32>
  }
  func.func private @pair() -> (i1, memref<4xf32>) {
    %true = arith.constant true
    %0 = memref.alloc() : memref<4xf32>
    return %true, %0 : i1, memref<4xf32>
  }
}

// -----

// CHECK-LABEL: @no_interface
module attributes {glow.deployment = {name = "net"}} {
  func.func @no_interface() { return }
}
