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

// -----

// The function has a result, so the copy of what it writes is not returned. A scalar needs no copy.
// CHECK-LABEL: @has_a_result
// CHECK-SAME: -> f32
// CHECK-NEXT: memref.alloc
// CHECK-NOT: memref.alloc
func.func @has_a_result(%a: memref<f32>, %value: f32) -> f32 {
  memref.store %value, %a[] : memref<f32>
  %0 = func.call @opaque(%value) : (f32) -> f32
  func.return %0 : f32
}
func.func private @opaque(f32) -> f32

// -----

// CHECK-LABEL: @writes_its_output
// CHECK-NEXT: memref.copy %a, %b
func.func @writes_its_output(%a: memref<4xf32>, %b: memref<4xf32> {glow.output = 0}) {
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  func.return
}

// -----

// CHECK-LABEL: @has_an_interface
// CHECK-NEXT: memref.store
module attributes {glow.interface = {inputs = [{name = "a", type = "float32", shape = []}], outputs = []}} {
  func.func @has_an_interface(%a: memref<f32>, %value: f32) {
    memref.store %value, %a[] : memref<f32>
    func.return
  }
}
