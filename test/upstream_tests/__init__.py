"""Tries Glow on the tests of upstream and of IREE. In the folder test, run `python -m upstream_tests --help`."""
