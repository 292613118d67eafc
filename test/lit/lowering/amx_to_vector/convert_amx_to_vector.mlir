// RUN: glow-opt %s --declare-interface='cpu=haswell' --convert-amx-to-vector | filecheck %s
// RUN: glow-opt %s --declare-interface='cpu=sapphirerapids' --convert-amx-to-vector='always=true' | filecheck %s
// RUN: glow-opt %s --declare-interface='cpu=sapphirerapids' --glow-to-llvm | filecheck %s --check-prefix=UNIT
// RUN: model-runner %s | filecheck %s --check-prefix=SUMS

// CHECK-NOT: amx.
// CHECK: func.call @tile_muli({{.*}}) : (vector<8xi8>, vector<8xi8>, vector<4xi32>) -> vector<4xi32>
// CHECK-NOT: amx.
// UNIT: "llvm.x86.tilezero.internal"
// UNIT: "llvm.x86.tdpbusd.internal"
// UNIT: "llvm.x86.tilestored64.internal"

// The first factor's -1 counts as 255. Each column of the second has its four terms side by side.
// SUMS: ( 264, -250, 26, 4 )
memref.global "private" constant @data : memref<2x4xi8> = dense<[[-1, 2, 3, 4], [5, 6, 7, 8]]>
memref.global "private" constant @weights : memref<8xi8> = dense<[1, 1, 1, 1, -1, 0, -1, 2]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %data = memref.get_global @data : memref<2x4xi8>
  %weights = memref.get_global @weights : memref<8xi8>
  %a = amx.tile_load %data[%c0, %c0] : memref<2x4xi8> into !amx.tile<2x4xi8>
  %b = amx.tile_load %weights[%c0], %c0 : memref<8xi8> into !amx.tile<1x8xi8>
  %zero = amx.tile_zero : !amx.tile<2x2xi32>
  %sums = amx.tile_muli %a zext, %b, %zero : !amx.tile<2x4xi8>, !amx.tile<1x8xi8>, !amx.tile<2x2xi32>
  %result = memref.alloca() : memref<4xi32>
  amx.tile_store %result[%c0], %sums, %c2 : memref<4xi32>, !amx.tile<2x2xi32>
  %all = vector.load %result[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  func.return
}
