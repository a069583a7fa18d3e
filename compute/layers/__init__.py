"""One forward function for each type of layer. Importing the package registers them all.

A type is filed under the same module name as in `params.schema.catalog`.
"""

from compute.layers import (
    activation,
    convolution,
    data,
    dense,
    detection,
    loss,
    metric,
    mycaffe,
    normalization,
    other,
    pooling,
    recurrent,
    resizing,
    shape,
)

__all__ = [
    "activation",
    "convolution",
    "data",
    "dense",
    "detection",
    "loss",
    "metric",
    "mycaffe",
    "normalization",
    "other",
    "pooling",
    "recurrent",
    "resizing",
    "shape",
]
