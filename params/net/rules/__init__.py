"""One shape rule for each type of layer. Importing the package registers all but those in `mycaffe`.

A type is filed under the same module name as in `params.schema.catalog`.
"""

from params.net.rules import (
    activation,
    convolution,
    data,
    dense,
    detection,
    loss,
    metric,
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
    "normalization",
    "other",
    "pooling",
    "recurrent",
    "resizing",
    "shape",
]
