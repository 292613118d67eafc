"""The pass manager, and the passes: a folder for each stage, and one for all stages."""
