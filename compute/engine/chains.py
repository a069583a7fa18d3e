"""Chains of layers that are computed in one pass, since nothing else reads the blobs between them."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from compute.arrays import FLOAT, Array, HostArray
from compute.engine.steps import Computed, Step
from compute.engine.tasks import Task
from compute.engine.tensor_store import TensorStore
from compute.fusion import Stage
from compute.kernels.epilogue import SCALES, SHIFTS, Epilogue
from compute.kernels.operations import Convolver, Windows
from params.net.costs import BYTES_PER_VALUE
from params.net.shapes import Shape
from params.net.wiring import Port

_SMALL = 2.0**-40  # too small to reach any cap, whatever the slope
_ZERO_AND_ONE = np.array([[0.0], [1.0]])  # in double precision, so that a large shift does not blur the scale
_BELOW_ZERO_AND_INFINITY = np.array([[-_SMALL], [np.inf]], FLOAT)


class Link:
    """What a task is in a chain. Its numbers come from giving its forward function two values a channel."""

    def __init__(self, step: Step, stage: Stage, windows: Windows | None = None) -> None:
        self.step, self.stage = step, stage
        self.windows = windows  # of a convolution
        self._epilogue: HostArray | None = None
        self._scale_and_shift: tuple[HostArray, HostArray] | None = None

    def _through(self, pairs: Array) -> Array:
        """What becomes of two rows of values, with a column for each channel."""
        others = len(self.step.context.top_shape()) - 2
        return self.step.probe(pairs.reshape(*pairs.shape, *[1] * others)).reshape(pairs.shape)

    def scale_and_shift(self, channels: int) -> tuple[HostArray, HostArray]:
        """What an affine stage multiplies each channel by, and what it then adds."""
        if self._scale_and_shift is None:
            at_zero, at_one = self._through(_ZERO_AND_ONE.repeat(channels, 1))
            self._scale_and_shift = at_one - at_zero, at_zero
        return self._scale_and_shift

    def last_epilogue(self, channels: int) -> HostArray:
        """The table of a chain that ends here, still without its scale and shift."""
        if self._epilogue is None:
            rectifier = Epilogue()
            if self.stage is Stage.RECTIFY:
                ends = self._through(_BELOW_ZERO_AND_INFINITY.repeat(channels, 1))
                if np.count_nonzero(ends[0]):
                    rectifier = Epilogue(slope=ends[0] / -_SMALL, ceiling=ends[1])
                else:
                    rectifier = Epilogue(floor=0.0, ceiling=ends[1])
            self._epilogue = rectifier.table(channels)
        return self._epilogue


class SinglePass:
    """Computes the last top of a chain from its source and any addend."""

    def __init__(
        self, links: Sequence[Link], head: Task, store: TensorStore, approximate: bool = True
    ) -> None:
        self._approximate = approximate
        self._links, self._head, self._store = links, links[0], store
        self._shape = links[-1].step.context.top_shape()
        self._filters_key = ("transformed", head.own_key)
        self._filters_subject = ("transformed", head.index)
        self._ways: Sequence[Convolver] = ()
        self._epilogue: HostArray | None = None

    def compute(self, operands: Sequence[Array]) -> Computed | None:
        """None if the device cannot do it, or cannot yet."""
        source, addend = operands[0], operands[-1]
        for convolve in self._ways or self._find_ways():
            if convolve.transform:
                filters = self._transformed_filters(convolve.transform)
            else:
                filters = self._head.step.weights()[0] if self._head.windows else source
            top = np.empty(self._shape, FLOAT)
            if convolve(source, top, filters, self._epilogue, addend):
                return Computed((top,), None, top.nbytes)
        return None

    def _transformed_filters(self, transform: Callable[[HostArray], HostArray]) -> Array:
        if (filters := self._store.cache.get(self._filters_key)) is None:
            filters = transform(self._head.step.weights()[0])
            self._store.cache.put(self._filters_key, filters, filters.nbytes, self._filters_subject)
        return filters

    def _find_ways(self) -> Sequence[Convolver]:
        kernels, adds = self._store.device.kernels, any(link.stage is Stage.ADD for link in self._links)
        if self._head.windows:
            ways = kernels.convolvers(self._head.windows, adds, self._approximate)
        else:
            ways = [finisher] if (finisher := kernels.finisher(self._shape, adds)) else []
        if ways:
            self._epilogue = self._measured_epilogue()
        if self._epilogue is not None:
            self._ways = [way for way in ways if way.room * BYTES_PER_VALUE <= self._store.largest]
        return self._ways

    def _measured_epilogue(self) -> HostArray | None:
        """None if its scale or its shift is not finite."""
        channels = self._shape[1]
        table = self._links[-1].last_epilogue(channels).copy()
        biases = self._head.step.weights()[1:] if self._head.windows else ()
        shift = biases[0].ravel() if biases else 0
        if not (affine := [link for link in self._links if link.stage is Stage.AFFINE]):
            table[SHIFTS] = shift
            return table
        scale: HostArray | float = 1.0
        for link in affine:
            factor, offset = link.scale_and_shift(channels)
            scale, shift = scale * factor, shift * factor + offset
        table[SCALES], table[SHIFTS] = scale, shift
        return table if np.isfinite(table[SCALES] + table[SHIFTS]).all() else None


class Chain(Struct, eq=False, gc=False):
    """Tasks of which only the last is read from outside. A task that can be no stage is a chain by itself."""

    tasks: Sequence[Task]
    parents: Sequence[int]  # the tasks outside it that it reads
    ports: Sequence[Port]  # the tops that it reads from those, and the last task's
    # The quick way to the last task's tops, if there is one. Its operands must have the shapes given.
    compute: Callable[[Sequence[Array]], Computed | None] | None = None
    operands: Sequence[tuple[str | Port | None, Shape]] = ()
    is_replayable: bool = False  # it is small, and kernels may be all that it runs
    members: Sequence["Chain"] = ()  # if it is a replay of several
    runs: int = 0  # counted only if it is replayable

    @staticmethod
    def alone(task: Task) -> "Chain":
        return Chain([task], task.parents, task.ports)
