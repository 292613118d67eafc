// RUN: glow-opt %s -p insert-transfers,insert-transfers | filecheck %s
// RUN: not glow-opt %s -p glow-to-llvm 2>&1 | filecheck %s --check-prefixes=WHOLE

// WHOLE: error: the module is partitioned: nest the passes

// The input moves once for both launches, what passes between them stays on the device, and a second run adds nothing.
// CHECK-LABEL: @main_graph
// CHECK-NEXT: %[[X:.*]] = glow.transfer %x from "cpu" to "npu"
// CHECK-NEXT: %[[A:.*]] = glow.launch @piece0(%[[X]], %[[X]])
// CHECK-NEXT: %[[B:.*]] = glow.launch @piece0(%[[A]], %[[X]])
// CHECK-NEXT: %[[Y:.*]] = glow.transfer %[[B]] from "npu" to "cpu"
// CHECK-NEXT: func.return %[[Y]], %x
func.func @main_graph(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = glow.launch @piece0(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = glow.launch @piece0(%0, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  func.return %1, %x : tensor<2xf32>, tensor<2xf32>
}
builtin.module @piece0 attributes {glow.backend = "npu"} {
  func.func @main_graph(%a: tensor<2xf32>, %b: tensor<2xf32>) -> tensor<2xf32> {
    %0 = "onnx.Add"(%a, %b) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    func.return %0 : tensor<2xf32>
  }
}
