"""The pass manager, and the passes: a folder for each stage, one for all stages, and one for the conversions."""
