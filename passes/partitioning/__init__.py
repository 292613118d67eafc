"""Passes that divide a model between backends."""

PASSES = ()
