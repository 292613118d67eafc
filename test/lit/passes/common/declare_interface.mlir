// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(declare-interface{cpu=haswell})' | filecheck %s

// CHECK: cpu = "haswell"
// CHECK-SAME: inputs = [{name = "arg0", type = "float32", shape = ["?", 3 : i64]}]
// CHECK-SAME: outputs = [{name = "y", type = "float32", shape = ["?", 3 : i64]}]
// CHECK-LABEL: @tensors
func.func @tensors(%x: tensor<?x3xf32>) -> (tensor<?x3xf32> {onnx.name = "y"}) {
  func.return %x : tensor<?x3xf32>
}

// -----

// Only the argument that is written gets a copy, which becomes the output.
// CHECK: outputs = [{name = "arg1"
// CHECK-LABEL: @writes_an_argument
// CHECK-NEXT: %[[COPY:.*]] = memref.alloc()
// CHECK-NEXT: memref.copy %b, %[[COPY]]
// CHECK-NEXT: memref.copy %a, %[[COPY]]
// CHECK-NEXT: return %[[COPY]]
func.func @writes_an_argument(%a: memref<4xf32>, %b: memref<4xf32>) {
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  func.return
}

// -----

// With two public functions, there is no entry.
// CHECK-NOT: glow.interface
// CHECK: @first
func.func @first() { func.return }
func.func @second() { func.return }
