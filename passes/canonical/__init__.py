"""The patterns of `canonicalize`, in a file for each dialect."""
