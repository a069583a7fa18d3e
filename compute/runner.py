"""Running a net, with results kept so that an edit recomputes only from the edited layer on."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from compute.arrays import Array
from compute.cancellation import Cancellable, check_cancelled
from compute.device import Device
from compute.engine.cache import Budget
from compute.engine.tasks import Task, TaskGraph, layer_error
from compute.engine.tensor_store import InputTensor, TensorStore, frozen
from compute.errors import Cancelled, ComputeError, require_type
from compute.forward_context import (
    DEFAULT_BUDGET,
    FORWARDS,
    SIZED_BY_DATA,
    ForwardContext,
    require_room,
)
from compute.job import Job, LayerResult


class Runner:
    """Runs jobs on a device, and caches their results, so that after an edit only what changed runs again.

    `budget` limits, in bytes, both the cache and any one tensor. With `shared`, the cache counts against that
    limit instead. A layer that cannot run raises ComputeError with its name and index; the layers before it
    can still be run. A `layer` is a name or an index. Use a runner from one thread at a time.
    """

    def __init__(self, device: Device, budget: int = DEFAULT_BUDGET, shared: Budget | None = None) -> None:
        require_type("device", device, Device, "Get one with choose_device().")
        self.device = device
        self.store = TensorStore(device, budget, shared or Budget(budget))

    def release(self) -> None:
        """Empty the cache and free its memory."""
        self.store.cache.clear()
        self.device.release()

    def run_to(self, job: Job, layer: int | str) -> LayerResult:
        """Run a layer on the job's inputs, and before it only what it needs and the cache lacks."""
        run = _Run(self.store, job)
        index = job.snapshot.find_layer(layer, by_phase=True)
        run.graph.add_net(index)
        return run.run_needed(index)

    def run_each(self, job: Job, layer: int | str | None = None) -> Iterator[LayerResult]:
        """Every layer's result in order: of the whole net, or of a layer and all that it needs.

        This is a one-off pass. It caches nothing, and holds a tensor only until its last reader has run.
        """
        run = _Run(TensorStore(self.device, self.store.largest, Budget(0)), job)
        index = None if layer is None else job.snapshot.find_layer(layer, by_phase=True)
        run.graph.add_net(index)
        return map(run.result, run.run_groups([[task] for task in run.graph.tasks.values()], index))

    def run_layer(self, job: Job, layer: int | str, bottoms: Sequence[ArrayLike]) -> LayerResult:
        """Run one layer on host arrays, one for each of its bottoms, whatever comes before it."""
        run = _Run(self.store, job)
        index = job.snapshot.find_layer(layer, by_phase=True)
        run.graph.add_alone(index, bottoms)
        return run.run_needed(index)


class _Computed(Struct, frozen=True, gc=False):
    tops: Sequence[Array] = ()
    extras: Mapping[str, Array] | None = None  # None where they were not asked for


class _FinishedTask(Struct, frozen=True, gc=False):
    task: Task
    bottoms: Sequence[Array] = ()
    weights: Sequence[Array] = ()
    computed: _Computed = _Computed()


class _Run:
    """The state of one call of a Runner."""

    def __init__(self, store: TensorStore, job: Job) -> None:
        require_type("job", job, Job, "Make one with Job(net, inputs).")
        self.store, self.job, self.device = store, job, store.device
        self.graph = TaskGraph(store, job)
        self._computed: dict[int, _Computed] = {}

    def run_needed(self, target: int) -> LayerResult:
        """Run the target, and before it each task that it needs and whose tops are not cached."""
        to_run, wanted = [], {target}
        for task in reversed(self.graph.tasks.values()):
            if task.index in wanted and (task.index == target or not self._load_cached(task)):
                to_run.append(task)
                wanted.update(task.parents)
        return self.result(next(self.run_groups([to_run[::-1]], target)))

    def run_groups(self, groups: Sequence[Sequence[Task]], target: int | None) -> Iterator[_FinishedTask]:
        """Run each group of tasks under one device guard, and yield the result of its last task.

        Tasks are grouped because entering the guard takes as long as a small layer does.
        """
        tasks, count = list(chain(*groups)), 0
        last_readers = {index: task.index for task in tasks for index in (task.index, *task.parents)}
        for group in groups:
            task = group[0]
            try:
                with self.device.guarded(), Cancellable(self.job.cancelled, self.device.pace):
                    for task in group:
                        check_cancelled()
                        done = self._run_task(task, self.job.extras and target in (None, task.index))
                        # A GPU's queue may run ahead, unless somebody is waiting to cancel.
                        if task is tasks[-1] or self.job.cancelled:
                            self.device.finish()
                        # Past its last reader, only the cache and the caller keep a tensor alive.
                        for index in (task.index, *task.parents):
                            if last_readers[index] == task.index:
                                self._computed.pop(index, None)
                        count += 1
                        if self.job.progress:
                            self.job.progress(count, len(tasks))
            except Cancelled:
                raise
            except ComputeError as error:
                if error.__cause__:  # the device failed: free its memory, and trust nothing on it
                    self.store.cache.clear()
                raise layer_error(self.graph.snapshot, task.index, error) from error
            yield done

    def result(self, done: _FinishedTask) -> LayerResult:
        task = done.task
        own_tops = done.computed.tops or [None] * len(task.fed)
        return LayerResult(
            snapshot=self.graph.snapshot,
            index=task.index,
            device=self.device,
            outcome=task.outcome,
            bottoms=done.bottoms,
            tops=[given.tensor if given else own for given, own in zip(task.fed, own_tops, strict=True)],
            weights=done.weights,
            extras=done.computed.extras or {},
            generated=task.generated,
            generated_layers=partial(self.graph.generated_layers, task.index),
        )

    def _run_task(self, task: Task, with_extras: bool) -> _FinishedTask:
        if not task.runs:
            return _FinishedTask(task)
        bottoms = [self._bottom(task, slot) for slot in range(len(task.bottoms))]
        weight_sources = self.graph.resolve(task, tuple([bottom.shape for bottom in bottoms]))
        blobs = enumerate(zip(weight_sources, task.outcome.weights or (), strict=False))
        weights = [
            self.store.weight_tensor(source, shape, task.index, slot) for slot, (source, shape) in blobs
        ]
        if not self._load_cached(task, with_extras):
            self._compute(task, bottoms, weights, with_extras)
        return _FinishedTask(task, bottoms, weights, self._computed[task.index])

    def _bottom(self, task: Task, slot: int) -> Array:
        origin = task.bottoms[slot]
        if isinstance(origin, InputTensor):
            return origin.tensor
        if origin is None:
            raise ComputeError(f"no layer before it writes its bottom {task.layer.bottoms[slot]}")
        if not self.graph.tasks[origin[0]].runs:
            raise ComputeError(f"no input was given for {task.layer.bottoms[slot]}")
        return self._computed[origin[0]].tops[origin[1]]

    def _load_cached(self, task: Task, with_extras: bool = False) -> bool:
        computed: _Computed | None = self.store.cache.get(task.key)
        if computed is None or (with_extras and computed.extras is None):
            return False
        self._computed[task.index] = computed
        return True

    def _compute(self, task: Task, bottoms: list[Array], weights: list[Array], with_extras: bool) -> None:
        layer, cache, kind = task.layer, self.store.cache, task.layer.type_name
        for name, shape in zip(layer.tops, task.outcome.tops, strict=True):
            require_room(f"its top {name}", shape, self.store.largest)
        context = ForwardContext(
            layer,
            task.outcome,
            bottoms,
            weights,
            device=self.device,
            phase=self.graph.snapshot.state.phase,
            seed=self.job.seed,
            budget=self.store.largest,
            wants_extras=with_extras,
        )
        tops = []
        for slot, top in enumerate(FORWARDS[kind](context)[: len(layer.tops)]):
            dense = self.device.xp.asarray(top, np.float32, order="C")
            tops.append(frozen(dense if kind in SIZED_BY_DATA else dense.reshape(context.top_shape(slot))))
        if len(tops) < len(layer.tops):
            raise ComputeError(f"Netwright does not compute its top {layer.tops[len(tops)]}")
        self._computed[task.index] = computed = _Computed(tops, context.extras if with_extras else None)
        size = sum([tensor.nbytes for tensor in (*tops, *map(frozen, context.extras.values()))])
        cache.put(task.key, computed, size, ("result", task.index))
