"""Prototxt that several types' starters share."""

# The frameworks' default fillers differ, so a new layer names its own.
FILLERS = 'weight_filler { type: "xavier" } bias_filler { type: "constant" }'
