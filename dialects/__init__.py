"""Glow's IR: its dialects, their text, and helpers that read and build it."""
