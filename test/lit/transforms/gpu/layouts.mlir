// RUN: glow-opt %s --split-input-file --verify-diagnostics --pass-pipeline='builtin.module(declare-gpu,transform-interpreter)' | filecheck %s

!op = !transform.any_op

// The first entries have no axis.
// CHECK-LABEL: @by_threads
// CHECK: glow.layout = {threads = [8 : i64, 4 : i64], runs = [2 : i64, 2 : i64], order = [1 : i64, 0 : i64]}
func.func @by_threads(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  transform.glow.set_layout %0 {threads = [1, 8, 4], runs = [1, 2, 2], order = [0, 2, 1]} : !op
}

// -----

!op = !transform.any_op

// An axis has no entry.
func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{need an entry for each of the vector's 2 axes}}
  transform.glow.set_layout %0 {threads = [8], runs = [2]} : !op
}

// -----

!op = !transform.any_op

// CHECK-LABEL: @by_warps
// CHECK: glow.layout = {warps = [1 : i64, 1 : i64], run = 2 : i64}
func.func @by_warps(%a: vector<16x16xf16>, %b: vector<16x8xf16>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %wide_a = arith.extf %a : vector<16x16xf16> to vector<16x16xf32>
  %wide_b = arith.extf %b : vector<16x8xf16> to vector<16x8xf32>
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %wide_a, %wide_b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
}

// -----

!op = !transform.any_op

// The factors have different types.
func.func @f(%a: vector<16x16xf32>, %half: vector<16x8xf16>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %b = arith.extf %half : vector<16x8xf16> to vector<16x8xf32>
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{two factors of one type}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
}

// -----

!op = !transform.any_op

// The sum is shorter than an instruction.
func.func @f(%a: vector<16x8xf16>, %b: vector<8x8xf16>, %c: vector<16x8xf32>) -> vector<16x8xf32> {
  %wide_a = arith.extf %a : vector<16x8xf16> to vector<16x8xf32>
  %wide_b = arith.extf %b : vector<8x8xf16> to vector<8x8xf32>
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
                                        affine_map<(m, k, n) -> (m, n)>],
                       iterator_types = ["parallel", "reduction", "parallel"]}
      %wide_a, %wide_b, %c : vector<16x8xf32>, vector<8x8xf32> into vector<16x8xf32>
  func.return %0 : vector<16x8xf32>
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{adds 16 terms, which does not divide its 8}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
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
  // expected-error @below {{it is neither a vector.transfer_write nor a vector.contract}}
  transform.glow.set_layout %0 {threads = [8], runs = [1]} : !op
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

// An axis has no run.
func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract #matmul %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{need an entry for each}}
  transform.glow.set_layout %0 {threads = [8, 4], runs = [2]} : !op
}

// -----

!op = !transform.any_op
#matmul = {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>, affine_map<(m, k, n) -> (m, n)>],
           iterator_types = ["parallel", "reduction", "parallel"]}

// The order has an axis twice.
func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract #matmul %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{need an entry for each}}
  transform.glow.set_layout %0 {threads = [8, 4], runs = [2, 2], order = [1, 1]} : !op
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
  // expected-error @below {{threads and runs must be positive}}
  transform.glow.set_layout %0 {threads = [8, 4], runs = [2, 0]} : !op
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
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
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
  // expected-error @below {{warps must be 2 positive numbers}}
  transform.glow.use_tensor_cores %0 {warps = [1]} : !op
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
  // expected-error @below {{warps must be 2 positive numbers}}
  transform.glow.use_tensor_cores %0 {warps = [1, 0]} : !op
}

// -----

!op = !transform.any_op

func.func @f(%a: vector<2x16x16xf32>, %b: vector<2x16x8xf32>, %c: vector<2x16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(b, m, k, n) -> (b, m, k)>, affine_map<(b, m, k, n) -> (b, k, n)>,
      affine_map<(b, m, k, n) -> (b, m, n)>], iterator_types = ["parallel", "parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<2x16x16xf32>, vector<2x16x8xf32> into vector<2x16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{each warp must have one position along the first axis}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1, 1]} : !op
}

// -----

!op = !transform.any_op

// The sums have four axes.
func.func @f(%a: vector<1x1x16x16xf32>, %b: vector<1x1x16x8xf32>, %c: vector<1x1x16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(a, b, m, k, n) -> (a, b, m, k)>, affine_map<(a, b, m, k, n) -> (a, b, k, n)>,
      affine_map<(a, b, m, k, n) -> (a, b, m, n)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<1x1x16x16xf32>, vector<1x1x16x8xf32> into vector<1x1x16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{it is not a product of two matrices}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1, 1, 1]} : !op
}

// -----

!op = !transform.any_op

// Each factor is summed along a loop of its own.
func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, j, k, n) -> (m, j)>, affine_map<(m, j, k, n) -> (k, n)>,
      affine_map<(m, j, k, n) -> (m, n)>], iterator_types = ["parallel", "reduction", "reduction", "parallel"]}
      %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{it is not a product of two matrices}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
}

// -----

!op = !transform.any_op

// One factor is the same for all the terms.
func.func @f(%a: vector<16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m)>, affine_map<(m, k, n) -> (k, n)>,
      affine_map<(m, k, n) -> (m, n)>], iterator_types = ["parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{it is not a product of two matrices}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
}

// -----

!op = !transform.any_op

// Both factors move with the columns.
func.func @f(%a: vector<16x8xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, n)>, affine_map<(m, k, n) -> (k, n)>,
      affine_map<(m, k, n) -> (m, n)>], iterator_types = ["parallel", "reduction", "parallel"]}
      %a, %b, %c : vector<16x8xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{it is not a product of two matrices}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
}

// -----

!op = !transform.any_op

// It takes the greatest product.
func.func @f(%a: vector<16x16xf32>, %b: vector<16x8xf32>, %c: vector<16x8xf32>) {
  // expected-note @below {{this is the op}}
  %0 = vector.contract {indexing_maps = [affine_map<(m, k, n) -> (m, k)>, affine_map<(m, k, n) -> (k, n)>,
      affine_map<(m, k, n) -> (m, n)>], iterator_types = ["parallel", "reduction", "parallel"], kind = #vector.kind<maximumf>}
      %a, %b, %c : vector<16x16xf32>, vector<16x8xf32> into vector<16x8xf32>
  func.return
}
transform.named_sequence @__transform_main(%root: !op) {
  %0 = transform.structured.match ops{["vector.contract"]} in %root : (!op) -> !op
  // expected-error @below {{it is not a product of two matrices}}
  transform.glow.use_tensor_cores %0 {warps = [1, 1]} : !op
}
