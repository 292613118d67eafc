"""Machine descriptions, and what a backend must provide. Loads no xDSL."""
