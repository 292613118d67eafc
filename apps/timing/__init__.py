"""Times two builds of a model against each other, as a whole and kernel by kernel."""
