"""From transfers and prints of whole vectors to loops over their rows, for the pass `convert-vector-to-scf`."""
