// printing.txt has what mlir-runner 22 prints for this, with each address as P.
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI32(tensor<*xi32>)
func.func private @printMemrefF64(memref<*xf64>) attributes {llvm.emit_c_interface}
func.func private @printMemrefF16(memref<*xf16>) attributes {llvm.emit_c_interface}
func.func private @printMemrefI8(memref<*xi8>) attributes {llvm.emit_c_interface}
func.func private @printMemrefShapeF32(memref<*xf32>) attributes {llvm.emit_c_interface}
func.func private @printMemref1dF32(memref<?xf32>) attributes {llvm.emit_c_interface}
func.func private @printF32(f32)
func.func private @printI64(i64)
func.func private @printNewline()
func.func private @printFlops(f64)
memref.global "private" constant @table : memref<2x3x2xf32> = dense<[[[1.0, -0.0], [2.5e-7, 1.0e10], [0x7FC00000, 0xFF800000]], [[7.0, 8.0], [123456.7, 0xFFC00000], [0.1, 12.0]]]>
memref.global "private" constant @double : memref<f64> = dense<0.333333333333>
memref.global "private" constant @halves : memref<1x2xf16> = dense<[[0.1, 3.0]]>
memref.global "private" constant @bytes : memref<2xi8> = dense<[72, 105]>
func.func private @either(%first: i1, %a: memref<*xf32>, %b: memref<*xf32>) -> memref<*xf32> {
  %0 = arith.select %first, %a, %b : memref<*xf32>
  return %0 : memref<*xf32>
}
func.func @main() -> f32 {
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %true = arith.constant true
  %table = memref.get_global @table : memref<2x3x2xf32>
  %whole = memref.cast %table : memref<2x3x2xf32> to memref<*xf32>
  call @printMemrefF32(%whole) : (memref<*xf32>) -> ()
  %view = memref.subview %table[1, 0, 1] [1, 3, 1] [1, 1, 1] : memref<2x3x2xf32> to memref<3xf32, strided<[2], offset: 7>>
  %part = memref.cast %view : memref<3xf32, strided<[2], offset: 7>> to memref<*xf32>
  %chosen = call @either(%false, %whole, %part) : (i1, memref<*xf32>, memref<*xf32>) -> memref<*xf32>
  call @printMemrefF32(%chosen) : (memref<*xf32>) -> ()
  call @printMemrefShapeF32(%whole) : (memref<*xf32>) -> ()
  %rank = memref.rank %chosen : memref<*xf32>
  vector.print %rank : index
  %size = memref.dim %whole, %c1 : memref<*xf32>
  vector.print %size : index
  %ranked = memref.cast %chosen : memref<*xf32> to memref<?xf32, strided<[?], offset: ?>>
  %last = arith.constant 2 : index
  %x = memref.load %ranked[%last] : memref<?xf32, strided<[?], offset: ?>>
  %flat = memref.reinterpret_cast %whole to offset: [0], sizes: [%size], strides: [1] : memref<*xf32> to memref<?xf32>
  call @printMemref1dF32(%flat) : (memref<?xf32>) -> ()
  %double = memref.get_global @double : memref<f64>
  %d = memref.cast %double : memref<f64> to memref<*xf64>
  call @printMemrefF64(%d) : (memref<*xf64>) -> ()
  %halves = memref.get_global @halves : memref<1x2xf16>
  %h = memref.cast %halves : memref<1x2xf16> to memref<*xf16>
  call @printMemrefF16(%h) : (memref<*xf16>) -> ()
  %bytes = memref.get_global @bytes : memref<2xi8>
  %b = memref.cast %bytes : memref<2xi8> to memref<*xi8>
  call @printMemrefI8(%b) : (memref<*xi8>) -> ()
  %t = arith.constant dense<[[1, -2], [3, 4]]> : tensor<2x2xi32>
  %empty = tensor.empty() : tensor<2x2xi32>
  %sum = linalg.add ins(%t, %t : tensor<2x2xi32>, tensor<2x2xi32>) outs(%empty : tensor<2x2xi32>) -> tensor<2x2xi32>
  %u = tensor.cast %sum : tensor<2x2xi32> to tensor<*xi32>
  call @printMemrefI32(%u) : (tensor<*xi32>) -> ()

  %v = arith.constant dense<[[1.5, 2.0, 3.0], [4.0, 5.0, 6.0e9]]> : vector<2x3xf32>
  vector.print %v : vector<2x3xf32>
  %point = vector.broadcast %x : f32 to vector<f32>
  vector.print %point : vector<f32>
  %mask = vector.constant_mask [2] : vector<3xi1>
  vector.print %mask : vector<3xi1>
  %small = arith.constant dense<[-1, 100]> : vector<2xi8>
  vector.print %small : vector<2xi8> punctuation <comma>
  %half = arith.constant dense<0.1> : vector<1xbf16>
  vector.print %half : vector<1xbf16>
  %minus = arith.constant -1 : index
  vector.print %minus : index
  vector.print str "two words "
  vector.print punctuation <open>
  vector.print %true : i1 punctuation <close>
  %long = arith.constant -5 : i64
  call @printI64(%long) : (i64) -> ()
  call @printF32(%x) : (f32) -> ()
  call @printNewline() : () -> ()
  %flops = arith.constant 2.5e9 : f64
  call @printFlops(%flops) : (f64) -> ()
  return %x : f32
}
