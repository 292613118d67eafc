"""The numerics check and the sanitizer. docs/checking-numerics.md describes them."""
