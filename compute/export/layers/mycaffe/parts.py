"""The inner layers from which MyCaffe builds its larger ones."""

import numpy as np

from compute.export.context import ExportContext
from compute.export.graph import Value
from compute.export.layers.functions import linear, standardized
from compute.layers.mycaffe.parts import LAYER_NORM_EPSILON

_TINY = 1e-37


class InnerLayers:
    """Exports one layer's inner layers. Those that learn take the layer's blobs in turn."""

    def __init__(self, context: ExportContext, *dropout_ratios: float) -> None:
        if context.training and any(dropout_ratios):
            context.refuse_random()
        self.context = context
        self._blobs = iter(context.weights)

    def next_blob(self) -> Value:
        return next(self._blobs)

    def project(self, values: Value, axis: int = -1, *, bias: bool = True, noisy: bool = False) -> Value:
        """An InnerProduct over the axes from `axis` on."""
        matrix = self.next_blob()
        biases = self.next_blob().reshape(-1) if bias else None
        if noisy:
            for _ in range(2 if bias else 1):  # the noise's spreads, which only training uses
                self.next_blob()
        return linear(values.reshape(*values.shape[:axis], -1), matrix.reshape(matrix.shape[0], -1), biases)


def layer_norm(values: Value, epsilon: float = LAYER_NORM_EPSILON) -> Value:
    """Give each step of an item mean 0 and variance 1. With only two axes, an item is one step."""
    axes = range(1 if values.ndim == 2 else 2, values.ndim)
    if values.graph.opset >= 17 and axes:
        scales = values.graph.constant(np.ones(values.shape[axes[0] :]), "unit scales")
        return values.apply("LayerNormalization", scales, axis=axes[0], epsilon=float(epsilon))
    return standardized(values, axes, epsilon)


def rms_norm(values: Value, axis: int, epsilon: float, scales: Value | None) -> Value:
    """Divide by the root mean square over the axes from `axis` on, and multiply by any `scales`."""
    squares = (values * values).reduce("ReduceMean", range(values.ndim)[axis:])
    top = values / (squares + (epsilon or _TINY)).apply("Sqrt")  # MyCaffe makes 0 of 0 ÷ 0
    return top if scales is None else top * scales.reshape(*values.shape[axis:])
