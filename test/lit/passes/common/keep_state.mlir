// RUN: glow-opt %s --split-input-file --pass-pipeline='builtin.module(keep-state)' | filecheck %s

// The last input and the last output become one global, which is written at the end.
// CHECK-NOT: glow.state
// CHECK: memref.global{{.*}}dense<2.0
// CHECK-LABEL: func.func @delay
// CHECK-SAME: (%[[X:\w+]]: memref<4xf32>, %[[Y:\w+]]: memref<4xf32> {glow.output = 0 : i64})
// CHECK: %[[KEPT:\w+]] = memref.get_global @state
// CHECK: %[[NEXT:\w+]] = memref.alloc
// CHECK: memref.copy{{.*}}%[[KEPT]], %[[Y]]
// CHECK: memref.copy{{.*}}%[[X]], %[[NEXT]]
// CHECK: memref.copy{{.*}}%[[NEXT]], %[[KEPT]]
builtin.module attributes {glow.state = [dense<2.0> : tensor<f32>]} {
  func.func @delay(%x: memref<4xf32>, %h: memref<4xf32>, %y: memref<4xf32> {glow.output = 0},
                        %next: memref<4xf32> {glow.output = 1}) {
    "memref.copy"(%h, %y) : (memref<4xf32>, memref<4xf32>) -> ()
    "memref.copy"(%x, %next) : (memref<4xf32>, memref<4xf32>) -> ()
    func.return
  }
}

// -----

// On tensors it does nothing.
// CHECK: glow.state
// CHECK-LABEL: func.func @tensors
// CHECK-SAME: tensor<4xf32>
builtin.module attributes {glow.state = [dense<0.0> : tensor<f32>]} {
  func.func @tensors(%h: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
    func.return %h, %h : tensor<4xf32>, tensor<4xf32>
  }
}

// -----

// The next state is not an argument yet.
// CHECK: glow.state
// CHECK-LABEL: func.func @returned
builtin.module attributes {glow.state = [dense<0.0> : tensor<f32>]} {
  func.func @returned(%h: memref<4xf32>) -> memref<4xf32> {
    func.return %h : memref<4xf32>
  }
}

// -----

// CHECK: glow.state
// CHECK-LABEL: func.func @tensor_input
builtin.module attributes {glow.state = [dense<0.0> : tensor<f32>]} {
  func.func @tensor_input(%h: tensor<4xf32>, %next: memref<4xf32> {glow.output = 0}) {
    func.return
  }
}

// -----

// CHECK-NOT: glow.interface
// CHECK-LABEL: func.func @stateless
func.func @stateless(%x: memref<4xf32>, %y: memref<4xf32> {glow.output = 0}) {
  func.return
}
