"""From transfers and prints of whole vectors to loops over their rows."""

PASSES = ("convert-vector-to-scf",)
