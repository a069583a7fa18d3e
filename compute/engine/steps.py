"""A task made ready to run again and again, with as little work as possible around its forward function."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from compute.arrays import FLOAT, Array
from compute.engine.tasks import Task, TaskGraph
from compute.engine.tensor_store import TensorStore
from compute.errors import NotComputed
from compute.forward_context import FORWARDS, SIZED_BY_DATA, ForwardContext, require_room
from params.net.shapes import known


class Computed(Struct, frozen=True, gc=False):
    tops: Sequence[Array] = ()
    extras: Mapping[str, Array] | None = None  # None where they were not asked for
    size: int = 0  # in bytes


class Step:
    """Computes a task whose weight sources are known, on bottoms of the shapes in its outcome."""

    def __init__(self, task: Task, graph: TaskGraph, store: TensorStore) -> None:
        self.context = ForwardContext(
            task.layer,
            task.outcome,
            (),
            (),
            device=store.device,
            phase=graph.snapshot.state.phase,
            seed=graph.seed,
            budget=store.largest,
        )
        self._type_name, self._names = task.layer.type_name, task.layer.tops
        self._slots = [(slot, known(shape)) for slot, shape in enumerate(task.outcome.tops)]
        sources, keeps_stored_size = task.weight_sources or (), task.layer.traits.loads_any_size
        shapes = task.outcome.weights or ()
        self._store, self._index = store, task.index
        self._blobs = list(zip(sources, [None] * len(shapes) if keeps_stored_size else shapes, strict=False))
        self._held: list[Array] | None = None
        # Any other weights count against the budget, so only the cache may hold them.
        if store.device.xp is np and not task.generated:
            self._held = self.weights()
        else:
            for shape in shapes:
                require_room("a learned blob", shape, store.largest)
        for name, shape in zip(self._names, task.outcome.tops, strict=True):
            require_room(f"its top {name}", shape, store.largest)

    def weights(self) -> list[Array]:
        if self._held is not None:
            return self._held
        tensor = self._store.weight_tensor
        return [tensor(source, shape, self._index, slot) for slot, (source, shape) in enumerate(self._blobs)]

    def probe(self, bottom: Array) -> Array:
        """What the forward function itself gives for a bottom of any shape and precision."""
        tops, _ = self.context.call(FORWARDS[self._type_name], [bottom], self.weights(), False)
        return tops[0]

    def compute(self, bottoms: Sequence[Array], with_extras: bool = False) -> Computed:
        context = self.context
        given, extras = context.call(FORWARDS[self._type_name], bottoms, self.weights(), with_extras)
        if len(given) < len(self._names):
            raise NotComputed(f"Netwright does not compute its top {self._names[len(given)]}")
        tops, size = [], 0
        for slot, shape in self._slots:
            dense = context.xp.asarray(given[slot], FLOAT, "C")
            if dense.shape != shape and self._type_name not in SIZED_BY_DATA:
                dense = dense.reshape(shape or context.top_shape(slot))
            tops.append(dense)
            size += dense.nbytes
        if not with_extras:
            return Computed(tops, None, size)
        return Computed(tops, extras, size + sum(extra.nbytes for extra in extras.values()))
