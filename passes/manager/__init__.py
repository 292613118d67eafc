"""The pass manager: it parses pipelines, finds passes and plugins, runs them, and lets instruments watch."""
