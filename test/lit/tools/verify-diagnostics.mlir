// RUN: glow-opt %s --split-input-file --verify-diagnostics --load-pass-plugin=%S/Inputs/passes.py --say --bufferize

func.func @parse_error(%x: f32) {
  // expected-error @+1 {{arith.nope}}
  %0 = "arith.nope"(%x) : (f32) -> f32
  return
}

// -----

func.func @use_before_definition(%x: f32) -> f32 {
  %0 = arith.mulf %1, %x : f32 // expected-error {{uses operand #0 where it is not defined}}
  %1 = arith.mulf %x, %x : f32
  // expected-note @above {{defined here}}
  return %0 : f32
}

// -----

func.func @wrong_stage(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error-re @below {{run {{convert-.*-linalg}} or glow-to-linalg first}}
  // expected-error @below {{cannot be bufferized}}
  %0 = "onnx.Relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @remark(%x: f32) -> f32 {
  %0 = arith.addf %x, %x : f32
  // expected-remark @-1 {{says hello}}
  return %0 : f32
}

// -----

func.func @illegal_schedule(%x: memref<4xf32>, %v: f32) {
  // expected-error @+1 {{has an illegal schedule: column_loop is 3, but the op has 1 loops}}
  linalg.fill {glow.schedule = {column_loop = 3}} ins(%v : f32) outs(%x : memref<4xf32>)
  return
}
