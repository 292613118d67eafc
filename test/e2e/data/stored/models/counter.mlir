memref.global "private" @total : memref<f32> = dense<5.0>
func.func @add(%x: f32) -> f32 {
  %total = memref.get_global @total : memref<f32>
  %old = memref.load %total[] : memref<f32>
  %new = arith.addf %old, %x : f32
  memref.store %new, %total[] : memref<f32>
  return %new : f32
}
