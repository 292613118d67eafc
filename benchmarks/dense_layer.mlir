// relu(a @ b + bias), and a script for it. dense_layer.py fills in the sizes.
!a = tensor<${m}x${k}xf32>
!b = tensor<${k}x${n}xf32>
!bias = tensor<${n}xf32>
!y = tensor<${m}x${n}xf32>
#each = affine_map<(m, n) -> (m, n)>
#by_column = affine_map<(m, n) -> (n)>

func.func @dense(%a: !a, %b: !b, %bias: !bias) -> !y {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !y
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !y) -> !y
  %sums = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !y) -> !y
  %y = linalg.generic {indexing_maps = [#each, #by_column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%sums, %bias : !y, !bias) outs(%empty : !y) {
  ^bb0(%sum: f32, %offset: f32, %old: f32):
    %shifted = arith.addf %sum, %offset : f32
    %positive = arith.maximumf %shifted, %zero : f32
    linalg.yield %positive : f32
  } -> !y
  return %y : !y
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @even(%function: !op {transform.consumed}) {
    %new = transform.structured.vectorize_children_and_apply_patterns %function : (!op) -> !op
    transform.yield
  }

  transform.named_sequence @masked(%function: !op {transform.readonly}) {
    %loop = transform.structured.match ops{["scf.forall"]} in %function : (!op) -> !op
    %step = transform.structured.match ops{["linalg.matmul"]} in %loop : (!op) -> !op
    %others = transform.structured.match ops{["linalg.fill", "linalg.generic"]} in %loop : (!op) -> !op
    transform.structured.vectorize %step vector_sizes [$rows, $columns, 1] : !op
    transform.structured.vectorize %others vector_sizes [$rows, $columns] : !op
    transform.yield
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %relu = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %relu_tile, %tiles = transform.structured.tile_using_forall %relu tile_sizes [$rows, $columns] : (!op) -> (!op, !op)
    %matmul_tile, %with_sums = transform.structured.fuse_into_containing_op %matmul into %tiles : (!op, !op) -> (!op, !op)
    %fill_tile, %with_fill = transform.structured.fuse_into_containing_op %fill into %with_sums : (!op, !op) -> (!op, !op)
    %step, %steps = transform.structured.tile_using_for %matmul_tile tile_sizes [0, 0, 1] : (!op) -> (!op, !op)

    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.include @$vectorize failures(propagate) (%function) : (!op) -> ()
    %vectorized = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.apply_cse to %vectorized : !op
    %loop = transform.structured.match ops{["scf.for"]} in %vectorized : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %loop : !op
    transform.yield
  }
}
