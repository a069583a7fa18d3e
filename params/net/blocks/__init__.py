"""Finds the units that a net is built from, such as residual blocks, so that they can be folded."""
