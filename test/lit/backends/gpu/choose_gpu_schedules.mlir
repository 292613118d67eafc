// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu,convert-onnx-to-linalg,choose-gpu-schedules)' | filecheck %s
// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu{arch=sm_86},convert-onnx-to-linalg,choose-gpu-schedules)' | filecheck %s --check-prefix=SLOW

!big = tensor<4096x4096xf32>

// Three products of tf32 pay only where the tensor cores are fast.
// CHECK-LABEL: @matmul
// CHECK: linalg.fill ins
// CHECK: kind = "tiles"{{.*}}tensor_cores = true, stages = {{[2-4]}} : i64}
// SLOW: kind = "tiles"{{.*}}thread_columns = {{[48]}} : i64, stages = {{[2-4]}} : i64}
func.func @matmul(%x: !big) -> !big {
  %0 = "onnx.MatMul"(%x, %x) : (!big, !big) -> !big
  func.return %0 : !big
}

// CHECK-LABEL: @few_tiles
// CHECK: kind = "tiles"{{.*}}splits =
func.func @few_tiles(%x: tensor<32x8192xf32>, %w: tensor<8192x32xf32>) -> tensor<32x32xf32> {
  %0 = "onnx.MatMul"(%x, %w) : (tensor<32x8192xf32>, tensor<8192x32xf32>) -> tensor<32x32xf32>
  func.return %0 : tensor<32x32xf32>
}

// CHECK-LABEL: @one_long_row
// CHECK: {kind = "rows", run = 4 : i64, splits = 64 : i64}
func.func @one_long_row(%x: tensor<1048576xf32>) -> tensor<1xf32> {
  %axes = onnx.Constant dense<0> : tensor<1xi64>
  %0 = "onnx.ReduceMax"(%x, %axes) : (tensor<1048576xf32>, tensor<1xi64>) -> tensor<1xf32>
  func.return %0 : tensor<1xf32>
}

// CHECK-LABEL: @long_rows
// CHECK: {kind = "rows", run = 4 : i64}
func.func @long_rows(%x: !big) -> tensor<4096x1xf32> {
  %axes = onnx.Constant dense<1> : tensor<1xi64>
  %0 = "onnx.ReduceMax"(%x, %axes) : (!big, tensor<1xi64>) -> tensor<4096x1xf32>
  func.return %0 : tensor<4096x1xf32>
}

// CHECK-LABEL: @elementwise
// CHECK: {kind = "points", threads = 128 : i64, run = 4 : i64}
func.func @elementwise(%x: !big) -> !big {
  %0 = "onnx.Relu"(%x) : (!big) -> !big
  func.return %0 : !big
}

// CHECK-LABEL: @dynamic
// CHECK: glow.gpu_schedule = {kind = "points"
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "onnx.Relu"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  func.return %0 : tensor<?xf32>
}

// CHECK-LABEL: @dynamic_multiple
// CHECK: glow.gpu_schedule = {kind = "points", threads = 128 : i64}
func.func @dynamic_multiple(%n: index, %one: f32) -> tensor<4096x?xf32> {
  %c4 = arith.constant 4 : index
  %size = arith.muli %n, %c4 : index
  %empty = tensor.empty(%size) : tensor<4096x?xf32>
  %0 = linalg.fill ins(%one : f32) outs(%empty : tensor<4096x?xf32>) -> tensor<4096x?xf32>
  func.return %0 : tensor<4096x?xf32>
}
