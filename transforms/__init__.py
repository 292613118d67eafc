"""Small transformations of structured ops and loops, and the interpreter of the scripts that name them."""
