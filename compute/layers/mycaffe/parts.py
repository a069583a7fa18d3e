"""The inner layers from which MyCaffe builds its larger ones."""

from math import prod

from compute.arrays import Array
from compute.cancellation import FORMULA_STEPS, map_in_pieces
from compute.errors import NotComputed
from compute.forward_context import ForwardContext
from compute.kernels.matmul import matmul
from compute.layers.activation import apply_dropout
from compute.layers.functions import softmax
from params.schema.declarations.mycaffe.normalization import LayerNormParameter, RMSNormParameter

LAYER_NORM_EPSILON = LayerNormParameter().epsilon
RMS_NORM_EPSILON = RMSNormParameter().epsilon


class InnerLayers:
    """Runs one layer's inner layers. Those that learn take the layer's blobs in turn."""

    def __init__(self, context: ForwardContext) -> None:
        self.context = context
        self.xp = context.xp
        self._blobs = iter(context.weights)

    def next_blob(self) -> Array:
        return next(self._blobs)

    def project(self, values: Array, axis: int = -1, *, bias: bool = True, noisy: bool = False) -> Array:
        """An InnerProduct over the axes from `axis` on."""
        matrix, leading = self.next_blob(), values.shape[:axis]
        self.context.require_room("an inner result", (*leading, len(matrix)))
        top = matmul(self.xp, values.reshape(prod(leading), -1), matrix.T)
        if bias:
            top = top + self.next_blob()
        if noisy:
            if self.context.training:
                raise NotComputed("Netwright does not compute its setting enable_noise in phase TRAIN")
            for _ in range(2 if bias else 1):  # the noise's spreads, which only training uses
                self.next_blob()
        return top.reshape(*leading, len(matrix))

    def dropout(self, values: Array, ratio: float) -> Array:
        if not (self.context.training and ratio > 0):
            return values
        return apply_dropout(self.context, values, ratio, 0) / (1 - ratio)


def softmax_of_rows(context: ForwardContext, scores: Array) -> Array:
    """The softmax along the last axis."""
    return softmax(context.xp, scores.reshape(-1, scores.shape[-1], 1)).reshape(scores.shape)


def layer_norm(context: ForwardContext, values: Array, epsilon: float = LAYER_NORM_EPSILON) -> Array:
    """Give each step of an item mean 0 and variance 1. With only two axes, an item is one step."""

    def standardized(rows: Array) -> Array:
        centred = rows - rows.mean(1, keepdims=True)
        return centred / context.xp.sqrt((centred * centred).mean(1, keepdims=True) + epsilon)

    rows = values.reshape(prod(values.shape[: 1 if values.ndim == 2 else 2]), -1)
    return map_in_pieces(context.xp, standardized, rows, rows.shape[1] * FORMULA_STEPS).reshape(values.shape)


def rms_norm(context: ForwardContext, values: Array, axis: int, epsilon: float, scales: Array) -> Array:
    """Divide by the root mean square over the axes from `axis` on, and multiply by `scales`."""

    def scaled(rows: Array) -> Array:
        roots = context.xp.sqrt((rows * rows).mean(1, keepdims=True) + epsilon)
        return context.xp.where(roots == 0, 0, rows / roots) * scales

    rows = values.reshape(prod(values.shape[:axis]), -1)
    return map_in_pieces(context.xp, scaled, rows, rows.shape[1] * FORMULA_STEPS).reshape(values.shape)


def require_size(context: ForwardContext, key: str, stated: int, actual: int) -> None:
    """Refuse a setting that does not repeat a size of the bottom. MyCaffe would compute on stray memory."""
    if stated != actual:
        context.refuse(f"its {key} is {stated}, but must be {actual} to fit {context.layer.bottoms[0]}")
