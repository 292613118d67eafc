"""The passes that run the conversions of `glow.lowering`."""
