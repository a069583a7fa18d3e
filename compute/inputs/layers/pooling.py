"""Test inputs for pooling."""

from compute.inputs.hooks import channelwise
from params.net.layer import Layer
from params.schema.declarations.kernel import PoolingParameter


@channelwise("Pooling")
def has_windows(layer: Layer) -> bool:
    """Global pooling would leave only three numbers of a colour picture."""
    return not layer.settings(PoolingParameter).global_pooling
