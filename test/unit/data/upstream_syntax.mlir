// Each part must survive the way from upstream's mlir-opt to Glow and back, in the custom and the generic form.

func.func @special_floats() {
  %0 = arith.constant 0x7F800000 : f32
  %1 = arith.constant 0xFFF0000000000000 : f64
  %2 = arith.constant 0x7FC00000 : f32
  %3 = arith.constant -0.0 : f32
  %4 = arith.constant 0xFC00 : f16
  %5 = arith.constant 16777215.0 : f32
  %6 = arith.constant 1.401298e-45 : f32
  %7 = arith.constant 1.0e300 : f64
  %8 = arith.constant 123456789012345680.0 : f64
  %9 = arith.constant 0x7F80 : bf16
  %10 = arith.constant 0xFFC00000 : f32
  %11 = arith.constant 6.0e-8 : f16
  return
}
// -----
func.func @dense_constants() {
  %0 = arith.constant dense<[0x7F800000, 0xFF800000, 0x7FC00000, -0.0, 16777215.0]> : tensor<5xf32>
  %1 = arith.constant dense<[0.0, -0.0]> : tensor<2xf64>
  %2 = arith.constant dense<0xFF800000> : vector<16xf32>
  %3 = arith.constant dense<-0.0> : vector<4xf32>
  %4 = arith.constant dense<> : tensor<0x3xf32>
  %5 = arith.constant dense<[true, false]> : tensor<2xi1>
  %6 = arith.constant dense<true> : vector<128xi1>
  %7 = arith.constant dense<[-128, 255]> : tensor<2xi8>
  %8 = arith.constant dense<[0, 1]> : vector<2xindex>
  %9 = arith.constant dense<0x7FC00000> : tensor<f32>
  %10 = arith.constant dense<"0x0102030405060708090A0B0C0D"> : tensor<104xi1>
  %11 = arith.constant dense<[0xFC00, 1.5]> : tensor<2xf16>
  %12 = arith.constant dense<[0xFF80, 1.5]> : tensor<2xbf16>
  %13 = arith.constant dense<[-9223372036854775808, 9223372036854775807]> : tensor<2xi64>
  return
}
// -----
func.func @resources() -> tensor<2xf32> {
  %0 = arith.constant dense_resource<blob> : tensor<2xf32>
  return %0 : tensor<2xf32>
}
{-# dialect_resources: { builtin: { blob: "0x400000000000803F00000040" } } #-}
// -----
module @named attributes {glow.text = "a \22b\22 \C3\A9\0A", glow.flag, glow.list = [1, 2.5 : f32, true, "x", {a = 1 : i32}]} {
  func.func private @declared(f32) -> f32
  func.func @calls(%a: f32 {onnx.name = "é"}) -> (f32 {onnx.name = "y"}) attributes {glow.kernel} {
    %0 = call @declared(%a) : (f32) -> f32
    return %0 : f32
  }
}
// -----
func.func @locations(%a: f32 loc("argument")) {
  %0 = arith.negf %a : f32 loc("file.py":3:4)
  %1 = arith.negf %a : f32 loc(fused["one", "two"("file.py":1:2)])
  %2 = arith.negf %a : f32 loc(callsite("f" at "g"))
  %3 = arith.negf %a : f32 loc("file.py":3:4 to 5:6)
  %4 = arith.negf %a : f32 loc(fused<"why">["one", "/café/Conv"])
  return loc(unknown)
}
// -----
func.func @float_arithmetic(%a: f32, %v: vector<4xf32>) {
  %0 = arith.mulf %v, %v fastmath<contract> : vector<4xf32>
  %1 = arith.maximumf %a, %a : f32
  %2 = arith.minnumf %a, %a fastmath<nnan,ninf> : f32
  %3 = arith.cmpf uno, %v, %v : vector<4xf32>
  %4 = arith.select %3, %v, %v : vector<4xi1>, vector<4xf32>
  %5 = arith.extf %v : vector<4xf32> to vector<4xf64>
  %6 = arith.truncf %v : vector<4xf32> to vector<4xf16>
  %7 = arith.bitcast %v : vector<4xf32> to vector<4xi32>
  %8 = arith.fptosi %v : vector<4xf32> to vector<4xi8>
  %9 = arith.negf %a fastmath<fast> : f32
  return
}
// -----
func.func @remainder(%a: f32) {
  %0 = arith.remf %a, %a : f32
  return
}
// -----
func.func @integer_arithmetic(%a: i32, %i: index, %b: i1) {
  %0 = arith.addi %a, %a overflow<nsw> : i32
  %1 = arith.floordivsi %i, %i : index
  %2 = arith.divui %i, %i : index
  %3 = arith.shli %a, %a : i32
  %4 = arith.shrsi %a, %a : i32
  %5 = arith.cmpi ult, %i, %i : index
  %6 = arith.index_cast %i : index to i64
  %7 = arith.trunci %a : i32 to i8
  %8 = arith.extui %b : i1 to i32
  %9 = arith.constant true
  %10 = arith.constant -1 : index
  %11 = arith.ceildivsi %a, %a : i32
  %12 = affine.apply affine_map<(d0)[s0] -> (d0 * 2 - s0 floordiv 3 - (d0 - 1) mod 4 - 1)>(%i)[%i]
  %13 = affine.apply affine_map<(d0, d1) -> (-d0 + 3 - d1 * 2)>(%i, %i)
  return
}
// -----
func.func @math(%a: f32, %v: vector<4xf32>, %n: i32) {
  %0 = math.exp %v : vector<4xf32>
  %1 = math.fma %v, %v, %v : vector<4xf32>
  %2 = math.powf %a, %a : f32
  %3 = math.absi %n : i32
  %4 = math.roundeven %a : f32
  %5 = math.erf %a fastmath<afn> : f32
  %6 = math.copysign %a, %a : f32
  %7 = math.atan2 %a, %a : f32
  %8 = math.fpowi %a, %n : f32, i32
  %9 = math.acosh %a : f32
  return
}
// -----
func.func @tensors(%t: tensor<?x4xf32>, %i: index, %a: f32) {
  %0 = tensor.empty(%i) : tensor<?x4xf32>
  %1 = tensor.dim %t, %i : tensor<?x4xf32>
  %2 = tensor.extract %t[%i, %i] : tensor<?x4xf32>
  %3 = tensor.insert %a into %t[%i, %i] : tensor<?x4xf32>
  %4 = tensor.cast %t : tensor<?x4xf32> to tensor<2x4xf32>
  %5 = tensor.from_elements %a, %a : tensor<2xf32>
  %6 = tensor.from_elements %a : tensor<f32>
  %7 = tensor.extract %6[] : tensor<f32>
  %8 = tensor.splat %a : tensor<3xf32>
  return
}
// -----
func.func @slices(%t: tensor<?x4xf32>, %i: index) {
  %0 = tensor.extract_slice %t[%i, 0] [%i, 2] [1, 2] : tensor<?x4xf32> to tensor<?x2xf32>
  %1 = tensor.insert_slice %0 into %t[%i, 0] [%i, 2] [1, 2] : tensor<?x2xf32> into tensor<?x4xf32>
  %2 = tensor.extract_slice %t[0, 3] [1, 4] [1, -1] : tensor<?x4xf32> to tensor<4xf32>
  return
}
// -----
func.func @reshapes(%t: tensor<?x4xf32>, %i: index, %one: tensor<1x1xf32>) {
  %0 = tensor.collapse_shape %t [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>
  %2 = tensor.collapse_shape %one [] : tensor<1x1xf32> into tensor<f32>
  %3 = tensor.expand_shape %2 [] output_shape [1] : tensor<f32> into tensor<1xf32>
  return
}
// -----
func.func @concat(%t: tensor<?x4xf32>) {
  %0 = tensor.concat dim(1) %t, %t : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x8xf32>
  return
}
// -----
func.func @pad(%t: tensor<?x4xf32>, %i: index, %a: f32) {
  %0 = tensor.pad %t low[%i, 1] high[0, 2] {
  ^bb0(%x: index, %y: index):
    tensor.yield %a : f32
  } {glow.note = 1} : tensor<?x4xf32> to tensor<?x7xf32>
  return
}
// -----
func.func @generic(%t: tensor<?x4xf32>, %o: tensor<?xf32>, %n: tensor<?xi64>) {
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
                         iterator_types = ["parallel", "reduction"]}
      ins(%t : tensor<?x4xf32>) outs(%o, %n : tensor<?xf32>, tensor<?xi64>) attrs = {glow.note = {rows = 1}} {
  ^bb0(%x: f32, %best: f32, %at: i64):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i64
    linalg.yield %x, %k : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  return
}
// -----
func.func @fill(%t: tensor<4xf32>, %m: memref<4xindex>, %a: f32, %i: index) {
  %0 = linalg.fill {glow.note = 1} ins(%a : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  linalg.fill ins(%i : index) outs(%m : memref<4xindex>)
  return
}
// -----
memref.global "private" constant @table : memref<2xf32> = dense<[0xFF800000, 1.0]> {alignment = 64 : i64}
memref.global "private" @arena : memref<64xi8> = uninitialized {glow.scratch}
func.func @memory(%i: index, %a: f32) {
  %0 = memref.alloc(%i) {alignment = 64 : i64} : memref<?x4xf32>
  %1 = memref.get_global @arena : memref<64xi8>
  %2 = memref.view %1[%i][] : memref<64xi8> to memref<2x4xf32>
  %3 = memref.load %0[%i, %i] : memref<?x4xf32>
  memref.store %a, %0[%i, %i] : memref<?x4xf32>
  %4 = memref.cast %2 : memref<2x4xf32> to memref<?x4xf32>
  memref.copy %4, %0 : memref<?x4xf32> to memref<?x4xf32>
  memref.prefetch %0[%i, %i], read, locality<3>, data : memref<?x4xf32>
  memref.dealloc %0 : memref<?x4xf32>
  return
}
// -----
func.func @stack_and_sizes(%i: index) {
  %0 = memref.alloca() {alignment = 64 : i64} : memref<4xf32>
  %1 = memref.alloca(%i) : memref<?xf32>
  %2 = memref.dim %1, %i : memref<?xf32>
  %3 = memref.rank %1 : memref<?xf32>
  return
}
// -----
func.func @views(%m: memref<?x4xf32>, %i: index) {
  %0 = memref.subview %m[%i, 1] [%i, 2] [1, 1] : memref<?x4xf32> to memref<?x2xf32, strided<[4, 1], offset: ?>>
  %1 = memref.collapse_shape %m [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  %2 = memref.expand_shape %1 [[0, 1]] output_shape [%i, 2] : memref<?xf32> into memref<?x2xf32>
  %3 = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] : memref<?x4xf32> to memref<?xf32>
  return
}
// -----
func.func @metadata(%m: memref<?x4xf32>) {
  %0:6 = memref.extract_strided_metadata %m : memref<?x4xf32> -> memref<f32>, index, index, index, index, index
  %1 = memref.extract_aligned_pointer_as_index %m : memref<?x4xf32> -> index
  return
}
// -----
func.func @loops(%i: index, %a: f32, %c: i1, %n: i32) {
  %0 = scf.for %j = %i to %i step %i iter_args(%s = %a) -> (f32) {
    scf.yield %s : f32
  }
  scf.for %j = %n to %n step %n : i32 {
    cf.assert %c, "failed"
  } {glow.note}
  scf.if %c {
    cf.assert %c, "a \22quoted\22 name"
  }
  %1:2 = scf.if %c -> (f32, index) {
    scf.yield %a, %i : f32, index
  } else {
    scf.yield %a, %i : f32, index
  }
  return
}
// -----
func.func @while(%i: index, %a: f32, %c: i1) {
  %0:2 = scf.while (%j = %i, %s = %a) : (index, f32) -> (index, f32) {
    scf.condition(%c) %j, %s : index, f32
  } do {
  ^bb0(%j: index, %s: f32):
    scf.yield %j, %s : index, f32
  }
  return
}
// -----
func.func @parallel(%i: index, %a: f32, %m: memref<?x?xf32>) {
  scf.parallel (%x, %y) = (%i, %i) to (%i, %i) step (%i, %i) {
    memref.store %a, %m[%x, %y] : memref<?x?xf32>
  } {glow.note = 1}
  %0 = scf.parallel (%x) = (%i) to (%i) step (%i) init (%a) -> f32 {
    scf.reduce(%a : f32) {
    ^bb0(%p: f32, %q: f32):
      scf.reduce.return %p : f32
    }
  }
  return
}
// -----
func.func @regions_and_branches(%i: index, %a: f32, %c: i1) -> f32 {
  %0 = scf.execute_region -> f32 {
    scf.yield %a : f32
  }
  %1 = scf.index_switch %i -> f32
  case 2 {
    scf.yield %a : f32
  }
  default {
    scf.yield %0 : f32
  }
  cf.cond_br %c, ^one(%a : f32), ^two
^two:
  cf.br ^one(%1 : f32)
^one(%r: f32):
  return %r : f32
}
// -----
func.func @vector_memory(%m: memref<?xf32>, %i: index, %o: vector<4xi32>) {
  %0 = vector.load %m[%i] : memref<?xf32>, vector<4xf32>
  vector.store %0, %m[%i] : memref<?xf32>, vector<4xf32>
  %k = vector.create_mask %i : vector<4xi1>
  %1 = vector.maskedload %m[%i], %k, %0 : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i], %k, %1 : memref<?xf32>, vector<4xi1>, vector<4xf32>
  %2 = vector.gather %m[%i] [%o], %k, %0 : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i] [%o], %k, %0 : memref<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  return
}
// -----
func.func @vector_lanes(%a: f32, %i: index) {
  %0 = vector.broadcast %a : f32 to vector<4xf32>
  %1 = vector.extract %0[1] : f32 from vector<4xf32>
  %2 = vector.insert %a, %0[%i] : f32 into vector<4xf32>
  %3 = vector.reduction <maximumf>, %0 : vector<4xf32> into f32
  %4 = vector.reduction <add>, %0, %a fastmath<reassoc> : vector<4xf32> into f32
  %5 = vector.shuffle %0, %2 [0, 5] : vector<4xf32>, vector<4xf32>
  %6 = vector.step : vector<4xindex>
  %7 = vector.fma %0, %0, %0 : vector<4xf32>
  %8 = vector.shape_cast %0 : vector<4xf32> to vector<2x2xf32>
  %9 = vector.bitcast %0 : vector<4xf32> to vector<4xi32>
  return
}
// -----
func.func @transfers(%m: memref<?xf32>, %i: index, %a: f32) {
  %0 = vector.transfer_read %m[%i], %a {in_bounds = [true]} : memref<?xf32>, vector<4xf32>
  vector.transfer_write %0, %m[%i] : vector<4xf32>, memref<?xf32>
  return
}
// -----
llvm.mlir.global private constant @message("a\22\C3\A9\00") {addr_space = 0 : i32}
llvm.mlir.global private constant @numbers(dense<[1, 2]> : tensor<2xi64>) {alignment = 8 : i64} : !llvm.array<2 x i64>
llvm.func @expf(f32) -> f32
llvm.func internal @calls(%p: !llvm.ptr {llvm.noalias}, %a: f32) -> f32 {
  %0 = llvm.mlir.addressof @message : !llvm.ptr
  %1 = llvm.call @expf(%a) : (f32) -> f32
  %2 = llvm.call %p(%a) : !llvm.ptr, (f32) -> f32
  llvm.call %p() : !llvm.ptr, () -> ()
  %3 = llvm.call_intrinsic "llvm.sqrt"(%a) : (f32) -> f32
  %4 = llvm.call_intrinsic "llvm.fma"(%a, %a, %a) {fastmathFlags = #llvm.fastmath<contract>} : (f32, f32, f32) -> f32
  llvm.return %1 : f32
}
// -----
llvm.func @constants() {
  %0 = llvm.mlir.constant(1 : i64) : i64
  %1 = llvm.mlir.constant(true) : i1
  %2 = llvm.mlir.constant(0xFF800000 : f32) : f32
  %3 = llvm.mlir.constant(dense<[0x7FC00000, -0.0]> : vector<2xf32>) : vector<2xf32>
  %4 = llvm.mlir.zero : !llvm.ptr
  %5 = llvm.mlir.undef : !llvm.struct<(ptr, i64, array<2 x i64>)>
  %6 = llvm.mlir.poison : vector<4x!llvm.ptr>
  %7 = llvm.insertvalue %0, %5[2, 1] : !llvm.struct<(ptr, i64, array<2 x i64>)>
  %8 = llvm.extractvalue %7[0] : !llvm.struct<(ptr, i64, array<2 x i64>)>
  %9 = llvm.mlir.constant(-0.0 : f64) : f64
  llvm.return
}
// -----
llvm.func @pointers(%p: !llvm.ptr, %n: i64, %v: vector<4xi64>) {
  %0 = llvm.alloca %n x f32 {alignment = 64 : i64} : (i64) -> !llvm.ptr
  %1 = llvm.getelementptr %p[%n] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %2 = llvm.getelementptr %p[%v] : (!llvm.ptr, vector<4xi64>) -> vector<4x!llvm.ptr>, i8
  %3 = llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr, i64)>
  %4 = llvm.load %1 {alignment = 4 : i64} : !llvm.ptr -> vector<4xf32>
  llvm.store %4, %0 {alignment = 4 : i64} : vector<4xf32>, !llvm.ptr
  %5 = llvm.ptrtoint %p : !llvm.ptr to i64
  %6 = llvm.load %p : !llvm.ptr -> !llvm.ptr
  llvm.return
}
// -----
llvm.func @instructions(%n: i64, %v: vector<4xf32>, %w: vector<4xi32>, %a: f32) {
  %0 = llvm.add %n, %n : i64
  %1 = llvm.mul %w, %w overflow<nsw> : vector<4xi32>
  %2 = llvm.udiv %n, %n : i64
  %3 = llvm.or %n, %n : i64
  %4 = llvm.fmul %v, %v {fastmathFlags = #llvm.fastmath<contract>} : vector<4xf32>
  %5 = llvm.fneg %v : vector<4xf32>
  %6 = llvm.icmp "slt" %w, %w : vector<4xi32>
  %7 = llvm.fcmp "uno" %v, %v : vector<4xf32>
  %8 = llvm.select %7, %v, %v : vector<4xi1>, vector<4xf32>
  %9 = llvm.trunc %w : vector<4xi32> to vector<4xi8>
  %10 = llvm.zext %6 : vector<4xi1> to vector<4xi8>
  %11 = llvm.sitofp %w : vector<4xi32> to vector<4xf32>
  %12 = llvm.fptrunc %v : vector<4xf32> to vector<4xf16>
  %13 = llvm.fpext %a : f32 to f64
  %14 = llvm.insertelement %a, %v[%n : i64] : vector<4xf32>
  %15 = llvm.extractelement %v[%n : i64] : vector<4xf32>
  %16 = llvm.shufflevector %v, %v [0, 0, -1] : vector<4xf32>
  %17 = llvm.bitcast %v : vector<4xf32> to vector<4xi32>
  llvm.return
}
// -----
llvm.func @branches(%c: i1, %n: i64, %p: !llvm.ptr) {
  %same = llvm.icmp "eq" %p, %p : !llvm.ptr
  llvm.cond_br %c, ^one(%n : i64), ^two
^one(%i: i64):
  llvm.br ^one(%i : i64)
^two:
  llvm.unreachable
}
// -----
func.func @generate(%n: index) {
  %0 = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    tensor.yield %j : index
  } : tensor<?x3xindex>
  return
}
// -----
!matrix = tensor<4x4xf32>
!vector = tensor<4xf32>
func.func @bodies(%a: !matrix, %v: !vector, %m: memref<4xf32>) {
  %0 = linalg.map { arith.subf } ins(%a, %a : !matrix, !matrix) outs(%a : !matrix) {glow.note}
  %1 = linalg.reduce { arith.subf } ins(%a : !matrix) outs(%v : !vector) dimensions = [1] {glow.note}
  %2:2 = linalg.reduce ins(%a, %a : !matrix, !matrix) outs(%v, %v : !vector, !vector) dimensions = [0]
    (%x: f32, %y: f32, %p: f32, %q: f32) {
      linalg.yield %x, %q : f32, f32
    }
  %3 = linalg.transpose ins(%a : !matrix) outs(%a : !matrix) permutation = [1, 0]
  %4 = linalg.broadcast ins(%v : !vector) outs(%a : !matrix) dimensions = [0]
  linalg.map outs(%m : memref<4xf32>) (%old: f32) {
    %i = linalg.index 0 : index
    linalg.yield %old : f32
  }
  return
}
// -----
!matrix = tensor<4x4xf32>
!bytes = tensor<4x4xi8>
!words = tensor<4x4xi32>
!bits = tensor<4x4xi1>
func.func @named(%a: !matrix, %b: !bytes, %w: !words, %c: !bits) {
  %0 = linalg.matmul {glow.note} ins(%a, %b : !matrix, !bytes) outs(%a : !matrix) -> !matrix
  %1 = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      {cast = #linalg.type_fn<cast_unsigned>} ins(%b, %b : !bytes, !bytes) outs(%w : !words) -> !words
  %2 = linalg.matmul ins(%c, %c : !bits, !bits) outs(%c : !bits) -> !bits
  %3 = linalg.reciprocal ins(%a : !matrix) outs(%a : !matrix) -> !matrix
  %4 = linalg.max ins(%w, %w : !words, !words) outs(%w : !words) -> !words
  %5 = linalg.select ins(%c, %a, %a : !bits, !matrix, !matrix) outs(%a : !matrix) -> !matrix
  %6 = linalg.copy ins(%a : !matrix) outs(%w : !words) -> !words
  return
}

// -----
func.func @rare_scalars(%a: f32, %i: i32, %x: index, %s: f8E8M0FNU, %q: f4E2M1FN, %v: vector<[4]xf32>) {
  %0 = arith.truncf %a to_nearest_away fastmath<fast> : f32 to f16
  %1 = arith.divsi %i, %i exact : i32
  %2 = arith.trunci %i overflow<nsw> {note} : i32 to i8
  %3 = arith.scaling_extf %q, %s fastmath<fast> : f4E2M1FN, f8E8M0FNU to f32
  %4 = arith.scaling_truncf %a, %s upward : f32, f8E8M0FNU to f4E2M1FN
  %5 = arith.cmpf olt, %v, %v fastmath<nnan> {note} : vector<[4]xf32>
  %6 = math.clampf %a to [%a, %a] fastmath<fast> : f32
  %7:2 = math.sincos %a : f32
  %8 = math.isnan %v : vector<[4]xf32>
  %9 = index.cmp ult(%x, %x)
  %10 = index.bool.constant true
  %11 = index.sizeof
  %12 = index.constant 3
  %13 = index.ceildivs %x, %12
  %_1 = index.castu %x : index to i8
  %14 = affine.apply affine_map<(d0)[s0, s1] -> (d0 * s0 + d0 mod s1)>(%x)[%x, %12]
  %15 = scf.for unsigned %j = %i to %i step %i iter_args(%sum = %a) -> f32 : i32 {
    scf.yield %sum : f32
  }
  scf.execute_region no_inline {
    scf.yield
  }
  %16 = func.constant @callee : (f32) -> f32
  %17 = func.call_indirect %16(%a) : (f32) -> f32
  return
}
func.func private @callee(f32) -> f32

// -----
func.func @rare_buffers(%m: memref<4 x f32>, %n: memref<i32>, %shape: memref<1xindex>, %i: i32, %x: index, %c: i1) {
  %0 = memref.atomic_rmw xori %i, %n[] : (i32, memref<i32>) -> i32
  %1 = memref.generic_atomic_rmw %n[] : memref<i32> {
  ^bb0(%old: i32):
    memref.atomic_yield %old : i32
  }
  %2 = memref.realloc %m(%x) {alignment = 8} : memref<4xf32> to memref<?xf32>
  %3 = memref.distinct_objects %m : memref<4xf32>
  %4 = memref.transpose %m (i) -> (i) : memref<4xf32> to memref<4xf32, strided<[1]>>
  %5 = memref.reshape %m(%shape) : (memref<4xf32>, memref<1xindex>) -> memref<?xf32>
  %6 = memref.memory_space_cast %m : memref<4xf32> to memref<4xf32, 1>
  %7 = memref.load %m[%x] {alignment = 8} : memref<4xf32>
  memref.dma_start %m[%x], %6[%x], %x, %n[], %x, %x : memref<4xf32>, memref<4xf32, 1>, memref<i32>
  %8 = bufferization.dealloc (%m : memref<4xf32>) if (%c) retain (%2 : memref<?xf32>)
  %9 = bufferization.to_tensor %4 restrict writable : memref<4xf32, strided<[1]>> to tensor<4xf32>
  bufferization.materialize_in_destination %9 in writable %4 : (tensor<4xf32>, memref<4xf32, strided<[1]>>) -> ()
  bufferization.dealloc_tensor %9 : tensor<4xf32>
  return
}

// -----
!t = tensor<4x4xf32>
#a = affine_map<(m, n, k) -> (k, m)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>
ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
func.func @rare_tensors(%t: !t, %at: tensor<2x1xindex>, %f: tensor<2x3x3x5xf32>, %w: tensor<6x6x5x2xf32>) {
  %0 = tensor.gather %t[%at] gather_dims([0]) unique : (!t, tensor<2x1xindex>) -> tensor<2x4xf32>
  %1 = tensor.scatter %0 into %t[%at] scatter_dims([0]) unique : (tensor<2x4xf32>, !t, tensor<2x1xindex>) -> !t
  %2 = tensor.bitcast %t : !t to tensor<4x4xi32>
  %3 = tensor.rank %t : !t
  %4 = linalg.softmax dimension(1) ins(%t : !t) outs(%t : !t) -> !t
  %5 = linalg.elementwise kind=#linalg.elementwise_kind<max_signed> ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %6 = linalg.contract indexing_maps = [#a, #b, #c] ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %7 = linalg.winograd_filter_transform fmr(F_4_3) ins(%f : tensor<2x3x3x5xf32>) outs(%w : tensor<6x6x5x2xf32>)
       -> tensor<6x6x5x2xf32>
  %8 = ml_program.global_load @seed : tensor<i64>
  ml_program.global_store @seed = %8 : tensor<i64>
  return
}
