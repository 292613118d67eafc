// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(transform-interpreter)' | filecheck %s

!op = !transform.any_op

// CHECK-LABEL: @step_by_step
// CHECK: vector.transfer_write %a, {{.*}} memref<16x20xf32, #gpu.address_space<workgroup>>
// CHECK: vector.transfer_write %b, {{.*}} memref<16x12xf32, #gpu.address_space<workgroup>>
// CHECK: scf.for
// CHECK: vector.contract {{.*}} : vector<16x1xf32>, vector<1x8xf32> into
func.func @step_by_step(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.promote_factors %0 {padding = 4} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// The tiles hold f16, with the sum along their rows.
// CHECK-LABEL: @narrow
// CHECK: vector.transfer_write %a, {{.*}} memref<16x32xf16,
// CHECK: vector.transfer_write %b, {{.*}} memref<8x32xf16,
// CHECK: scf.for
// CHECK: arith.extf {{.*}} : vector<16x16xf16> to
func.func @narrow(%a: vector<16x32xf16>, %b: vector<32x8xf16>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %wide_a = arith.extf %a : vector<16x32xf16> to vector<16x32xf32>
  %wide_b = arith.extf %b : vector<32x8xf16> to vector<32x8xf32>
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %wide_a, %wide_b, %c : vector<16x32xf32>, vector<32x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.promote_factors %0 {step = 16, depth_last} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// Sixteen terms are not steps of five.
func.func @f(%a: vector<16x16xf16>, %b: vector<16x8xf16>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %wide_a = arith.extf %a : vector<16x16xf16> to vector<16x16xf32>
  %wide_b = arith.extf %b : vector<16x8xf16> to vector<16x8xf32>
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %wide_a, %wide_b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{the step must divide its 16 terms}}
  %1, %2, %3 = transform.glow.promote_factors %0 {step = 5} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract #matmul %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{the step must divide its 16 terms}}
  %1, %2, %3 = transform.glow.promote_factors %0 {step = -4} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract #matmul %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{a list needs an entry for each of the two factors}}
  %1, %2, %3 = transform.glow.promote_factors %0 {padding = [4]} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract #matmul %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{the padding is negative}}
  %1, %2, %3 = transform.glow.promote_factors %0 {padding = -1} : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

func.func @f(%a: vector<8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = arith.negf %a : vector<8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["arith.negf"]} in %root : (!op) -> !op
  // expected-error @below {{it is not a vector.contract}}
  %1, %2, %3 = transform.glow.promote_factors %0 : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

func.func @f(%a: vector<16x2x4xf32>, %b: vector<2x4x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, j, k, n) -> (m, j, k)>, affine_map<(m, j, k, n) -> (j, k, n)>,
      affine_map<(m, j, k, n) -> (m, n)>], iterator_types = ["parallel", "reduction", "reduction", "parallel"]}
      %a, %b, %c : vector<16x2x4xf32>, vector<2x4x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{it does not sum along just one loop}}
  %1, %2, %3 = transform.glow.promote_factors %0 : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op

// The sum does not move the second factor.
func.func @f(%a: vector<16x16xf32>, %b: vector<8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (n)>,
      affine_map<(m, k, n) -> (m, n)>], iterator_types = ["parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<16x16xf32>, vector<8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{it does not sum along just one loop}}
  %1, %2, %3 = transform.glow.promote_factors %0 : (!op) -> (!op, !op, !op)
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

// Zeros can be stored narrow, and other values perhaps not.
// CHECK-LABEL: @zeros_past_the_end(
// CHECK: memref.alloc() : memref<8x8xf16,
func.func @zeros_past_the_end(%half: vector<8x8xf16>, %mask: vector<8x8xi1>, %c: vector<8x8xf32>) -> vector<8x8xf32> {
  %other = arith.constant dense<0.0> : vector<8x8xf32>
  %wide = arith.extf %half : vector<8x8xf16> to vector<8x8xf32>
  %a = arith.select %mask, %wide, %other : vector<8x8xi1>, vector<8x8xf32>
  %0 = vector.contract #matmul %a, %a, %c : vector<8x8xf32>, vector<8x8xf32> into vector<8x8xf32>
  func.return %0 : vector<8x8xf32>
}

// CHECK-LABEL: @other_constant(
// CHECK: memref.alloc() : memref<8x8xf32,
func.func @other_constant(%half: vector<8x8xf16>, %mask: vector<8x8xi1>, %c: vector<8x8xf32>) -> vector<8x8xf32> {
  %other = arith.constant dense<1.0e10> : vector<8x8xf32>
  %wide = arith.extf %half : vector<8x8xf16> to vector<8x8xf32>
  %a = arith.select %mask, %wide, %other : vector<8x8xi1>, vector<8x8xf32>
  %0 = vector.contract #matmul %a, %a, %c : vector<8x8xf32>, vector<8x8xf32> into vector<8x8xf32>
  func.return %0 : vector<8x8xf32>
}

// CHECK-LABEL: @no_constant(
// CHECK: memref.alloc() : memref<8x8xf32,
func.func @no_constant(%half: vector<8x8xf16>, %mask: vector<8x8xi1>, %c: vector<8x8xf32>) -> vector<8x8xf32> {
  %wide = arith.extf %half : vector<8x8xf16> to vector<8x8xf32>
  %a = arith.select %mask, %wide, %c : vector<8x8xi1>, vector<8x8xf32>
  %0 = vector.contract #matmul %a, %a, %c : vector<8x8xf32>, vector<8x8xf32> into vector<8x8xf32>
  func.return %0 : vector<8x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  %1, %2, %3 = transform.glow.promote_factors %0 : (!op) -> (!op, !op, !op)
}
