// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu,convert-onnx-to-linalg,choose-gpu-schedules)' | filecheck %s
// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-gpu{tf32=true},convert-onnx-to-linalg,choose-gpu-schedules)' | filecheck %s --check-prefix=TF32

!big = tensor<4096x4096xf32>

// CHECK-LABEL: @matmul
// CHECK: linalg.fill ins
// CHECK: {kind = "tiles", rows = 128 : i64, columns = 128 : i64, depth = 16 : i64, thread_rows = 8 : i64, thread_columns = 8 : i64}
// TF32: kind = "tiles"{{.*}}tensor_cores = true
func.func @matmul(%x: !big) -> !big {
  %0 = "onnx.MatMul"(%x, %x) : (!big, !big) -> !big
  func.return %0 : !big
}

// CHECK-LABEL: @long_rows
// CHECK: {kind = "rows"}
func.func @long_rows(%x: !big) -> tensor<4096x1xf32> {
  %axes = onnx.Constant dense<1> : tensor<1xi64>
  %0 = "onnx.ReduceMax"(%x, %axes) : (!big, tensor<1xi64>) -> tensor<4096x1xf32>
  func.return %0 : tensor<4096x1xf32>
}

// CHECK-LABEL: @elementwise
// CHECK: {kind = "points", item_loop = 1 : i64, items = 4 : i64}
func.func @elementwise(%x: !big) -> !big {
  %0 = "onnx.Relu"(%x) : (!big) -> !big
  func.return %0 : !big
}

// CHECK-LABEL: @dynamic
// CHECK-NOT: glow.gpu_schedule
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "onnx.Relu"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  func.return %0 : tensor<?xf32>
}
