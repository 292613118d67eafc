// RUN: glow-opt %s -p 'glow-partition{targets=systolic}' | filecheck %s
// RUN: glow-opt %s --remarks -p 'glow-partition{targets="systolic{scratchpad=4096}"}' 2>&1 | filecheck %s --check-prefixes=SMALL
// RUN: not glow-opt %s -p 'glow-partition{targets="systolic{dram=4096}" fallback=false}' 2>&1 | filecheck %s --check-prefixes=ERROR

// CHECK: glow.transfer %x from "cpu" to "systolic"
// CHECK: builtin.module @piece0 attributes {glow.backend = "systolic"
// SMALL: remark: 'onnx.MatMulInteger' goes to cpu (systolic: it needs 14,848 bytes of the scratchpad, which holds 4,096)
// ERROR: error: fallback to the CPU is turned off
// ERROR-NEXT: bytes of the DRAM, which holds 4,096
func.func @layer(%x: tensor<64x32xi8>) -> tensor<64x32xi32> {
  %w = onnx.Constant dense<1> : tensor<32x32xi8>
  %0 = "onnx.MatMulInteger"(%x, %w) : (tensor<64x32xi8>, tensor<32x32xi8>) -> tensor<64x32xi32>
  func.return %0 : tensor<64x32xi32>
}
