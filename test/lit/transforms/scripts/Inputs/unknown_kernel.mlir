transform.named_sequence @frist(%kernel: !transform.any_op) {
}
