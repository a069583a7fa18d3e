"""Every type of layer that Caffe, its common forks and MyCaffe can name.

A type's shape rule (in `params.net.rules`) and its forward function (in `compute.layers`) are in the module
of the same name as the one that declares it here.
"""

from params.schema.catalog import (
    activation,
    attention,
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
from params.schema.layer_type import LayerType

# In the palette's order. Within a module the most used types come first.
LAYER_TYPES: tuple[LayerType, ...] = (
    *data.TYPES,
    *convolution.TYPES,
    *dense.TYPES,
    *pooling.TYPES,
    *resizing.TYPES,
    *activation.TYPES,
    *normalization.TYPES,
    *shape.TYPES,
    *recurrent.TYPES,
    *attention.TYPES,
    *loss.TYPES,
    *metric.TYPES,
    *detection.TYPES,
    *other.TYPES,
)
