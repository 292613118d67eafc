"""A folder for each backend: its pipelines and its code emission."""
