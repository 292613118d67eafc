"""The transform dialect, in which schedules are written. `glow.transforms` says what its ops do."""
