// RUN: glow-opt --mlir-print-local-scope %s --pass-pipeline='builtin.module(func.func(pack-weights))' | filecheck %s

#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
!data = tensor<4x2xi32>
!weights = tensor<2x3xi32>
!sums = tensor<4x3xi32>

// Three columns make two panels of two, the second padded.
// CHECK-LABEL: @constant
// CHECK: dense<{{\[\[\[}}1, 2], [4, 5]], {{\[\[}}3, 0], [6, 0]]]> : tensor<2x2x2xi32>
// CHECK: d1 floordiv 2{{.*}}, d2, {{.*}}d1 mod 2
func.func @constant(%a: !data, %c: !sums) -> !sums {
  %w = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : !weights
  %0 = linalg.generic {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %w : !data, !weights) outs(%c : !sums) attrs = {glow.schedule = {column_loop = 1, columns = 2}} {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    %product = arith.muli %x, %y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> !sums
  func.return %0 : !sums
}

// CHECK-LABEL: @argument
// CHECK-NOT: floordiv
func.func @argument(%a: !data, %w: !weights, %c: !sums) -> !sums {
  %0 = linalg.generic {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %w : !data, !weights) outs(%c : !sums) attrs = {glow.schedule = {column_loop = 1, columns = 2}} {
  ^bb0(%x: i32, %y: i32, %sum: i32):
    %product = arith.muli %x, %y : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  } -> !sums
  func.return %0 : !sums
}
