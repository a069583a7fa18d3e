"""What a forward function sees of one layer, and the registry of those functions."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import wraps
from typing import Any, NoReturn, TypeVar

import numpy as np

from compute.arrays import Array
from compute.cancellation import FORMULA_STEPS, check_cancelled, draw_in_pieces, map_in_pieces, piece_steps
from compute.device import Device
from compute.errors import ComputeError, NotComputed
from compute.seeds import generator
from params.net.costs import BYTES_PER_VALUE, format_bytes
from params.net.layer import Layer, ParameterT
from params.net.shape_context import LayerInference
from params.net.shapes import Shape, count, format_shape, known
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.parameter import Parameter

_Prepared = TypeVar("_Prepared")
DEFAULT_BUDGET = 2 * 10**9  # bytes


def require_room(what: str, shape: Shape, limit: int) -> None:
    """Refuse a tensor before it is allocated."""
    if (size := (count(shape) or 0) * BYTES_PER_VALUE) > limit:
        raise ComputeError(
            f"{what} would be {format_shape(shape)} and take {format_bytes(size)}, "
            f"above the memory budget of {format_bytes(limit)}"
        )


class ForwardContext:
    """The argument of a forward function: one layer with its settings, bottoms, weights and device.

    Bottoms and weights are contiguous float32 on the device, and must not be written to. `xp` is NumPy or
    CuPy, whichever holds them.
    """

    def __init__(
        self,
        layer: Layer,
        outcome: LayerInference,
        bottoms: Sequence[Array],
        weights: Sequence[Array],
        *,
        device: Device,
        phase: Phase,
        seed: int = 0,
        budget: int = DEFAULT_BUDGET,
        wants_extras: bool = False,
    ) -> None:
        self.layer = layer
        self.outcome = outcome
        self.bottoms = bottoms
        self.weights = weights
        self.device = device
        self.xp = device.xp
        self.dialect = layer.schema.dialect
        self.mycaffe = self.dialect is Dialect.MYCAFFE
        self.training = layer.phase_in(phase) is Phase.TRAIN
        self.seed = seed
        self.budget = budget
        self.wants_extras = wants_extras
        self.extras: dict[str, Array] = {}  # inner values for the preview, such as an LSTM's gates
        self.check_cancelled = check_cancelled  # for long loops
        self._random: np.random.Generator | None = None
        self._prepared: dict[object, Any] = {}

    def call(
        self, function: "Forward", bottoms: Sequence[Array], weights: Sequence[Array], wants_extras: bool
    ) -> tuple[Sequence[Array], dict[str, Array]]:
        """The tops and extras of one more run of the layer. No tensor is held afterwards."""
        self.bottoms, self.weights, self.wants_extras = bottoms, weights, wants_extras
        try:
            return function(self), self.extras
        finally:
            self.bottoms = self.weights = ()
            self.extras, self._random = {}, None

    def once(self, prepare: Callable[["ForwardContext"], _Prepared]) -> _Prepared:
        """`prepare(self)`, kept for later runs. It may depend on settings and shapes, but on no values."""
        if prepare not in self._prepared:
            self._prepared[prepare] = prepare(self)
        prepared: _Prepared = self._prepared[prepare]
        return prepared

    def settings(self, cls: type[ParameterT]) -> ParameterT:
        return self.layer.settings(cls)

    @property
    def bottom(self) -> Array:
        return self.bottoms[0]

    def top_shape(self, slot: int = 0) -> tuple[int, ...]:
        if (shape := known(self.outcome.tops[slot])) is None:
            self.refuse(f"the size of {self.layer.tops[slot]} is not known")
        return shape

    @property
    def random(self) -> np.random.Generator:
        """On the host, so that a seed means the same on every device."""
        if self._random is None:
            self._random = generator(self.seed, self.layer.name, "forward")
        return self._random

    def uniform(self, shape: tuple[int, ...], random: np.random.Generator | None = None) -> Array:
        """Numbers from 0 up to 1, on the device."""
        return self.device.to_device(draw_in_pieces((random or self.random).random, shape))

    def indices(self, bottom: Array, limit: int, what: str) -> Array:
        """A bottom as indices below `limit`. Others are refused: Caffe would read out of bounds."""
        outside = ~((bottom > -1) & (bottom < limit))
        if self.device.to_host(outside.any()):
            stray = float(self.device.to_host(bottom[outside])[0])
            self.refuse(f"each {what} must be from 0 to {limit - 1}, but one is {stray:g}")
        return bottom.astype(np.int64)

    def require_room(self, what: str, shape: tuple[int, ...]) -> None:
        require_room(what, shape, self.budget)

    def refuse(self, reason: str) -> NoReturn:
        """Raise ComputeError. The user sees `reason` after "Layer NAME cannot run: "."""
        raise ComputeError(reason)

    def refuse_changed(self, settings: Parameter, *keys: str) -> None:
        """Refuse these settings unless they are at their defaults."""
        defaults = settings.defaults(self.dialect)
        for key in keys:
            if getattr(settings, key) != getattr(defaults, key):
                raise NotComputed(f"Netwright does not compute its setting {key}")


Forward = Callable[[ForwardContext], Sequence[Array]]
FORWARDS: dict[str, Forward] = {}
SIZED_BY_DATA: set[str] = set()
REPLAYABLE: set[str] = set()


def forward(
    *type_names: str, sized_by_data: bool = False, replayable: bool = False
) -> Callable[[Forward], Forward]:
    """Register the function that gives the tops of layers of these types.

    It runs only on bottoms that the type's shape rule accepts. Each top is then given the shape that the
    rule found, unless the type is `sized_by_data`. Tops beyond those that the layer names are dropped.

    It is `replayable` if nothing else touches the values whenever its top is its bottom, or comes straight
    from a kernel. Then the kernels that it launched may run again in its place.
    """

    def register(function: Forward) -> Forward:
        FORWARDS.update(dict.fromkeys(type_names, function))
        SIZED_BY_DATA.update(type_names if sized_by_data else ())
        REPLAYABLE.update(type_names if replayable else ())
        return function

    return register


def elementwise_in_pieces(function: Forward) -> Forward:
    """Make an element-wise forward function run on pieces of a large bottom, so that it can be cancelled."""

    @wraps(function)
    def in_pieces(context: ForwardContext) -> Sequence[Array]:
        if context.bottom.size * FORMULA_STEPS <= piece_steps():
            return function(context)
        piece_context = copy(context)

        def top_of(values: Array) -> Array:
            piece_context.bottoms = [values]
            return function(piece_context)[0]

        top = map_in_pieces(context.xp, top_of, context.bottom.reshape(-1), FORMULA_STEPS)
        return [top.reshape(context.bottom.shape)]

    return in_pieces
