"""The shape rules of MyCaffe's own layer types, and of shared types that it sets up in another way.

An error here means that MyCaffe throws while it builds the net or in its first pass. It checks less than
Caffe does, so where it would compute on blobs that do not fit each other, that is a warning.
"""

from params.net.rules.mycaffe import (
    activation,
    attention,
    convolution,
    data,
    dense,
    loss,
    metric,
    normalization,
    other,
    pooling,
    recurrent,
    shape,
)

__all__ = [
    "activation",
    "attention",
    "convolution",
    "data",
    "dense",
    "loss",
    "metric",
    "normalization",
    "other",
    "pooling",
    "recurrent",
    "shape",
]
