"""Ops that xDSL lacks and that Glow never emits itself. A dialect's file is loaded when such an op is first read."""
