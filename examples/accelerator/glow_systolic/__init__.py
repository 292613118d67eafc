"""A Glow backend for a simulated int8 chip. Start reading at backend.py."""
