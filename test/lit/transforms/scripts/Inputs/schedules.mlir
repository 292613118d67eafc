!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @unused(%kernel: !op) {
  }
  transform.named_sequence @halves(%kernel: !op) {
    %op = transform.structured.match attributes {glow.label = "elementwise"} in %kernel : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [4] : (!op) -> (!op, !op)
  }
  transform.named_sequence @second(%kernel: !op) {
    transform.include @halves failures(propagate) (%kernel) : (!op) -> ()
  }
  transform.named_sequence @first(%kernel: !op) {
    %op = transform.structured.match attributes {glow.label = "elementwise"} in %kernel : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [2] : (!op) -> (!op, !op)
  }
}
