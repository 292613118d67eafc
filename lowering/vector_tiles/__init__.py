"""From vectors of several axes to the vectors of one axis that a machine has."""

PASSES = ("lower-vector-tiles",)
