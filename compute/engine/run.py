"""One run through a plan, on one set of inputs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from compute.arrays import Array, Sizes
from compute.cancellation import Cancellable, check_cancelled
from compute.engine.cache import VERSIONS
from compute.engine.chains import Chain
from compute.engine.plan import Plan, Schedule
from compute.engine.replays import JOINING_RUN
from compute.engine.steps import Computed
from compute.engine.tasks import Task, layer_error
from compute.engine.tensor_store import InputTensor, freeze
from compute.errors import Cancelled, ComputeError
from compute.job import Job, LayerResult
from params.net.wiring import Port

_NOTHING_COMPUTED = Computed()
_NOT_CACHED = None, _NOTHING_COMPUTED
_NO_INPUTS: frozenset[str] = frozenset()


class Run:
    """The state of one call of a Runner."""

    def __init__(self, plan: Plan, job: Job, inputs: Mapping[str, InputTensor]) -> None:
        self._plan, self._job, self._inputs = plan, job, inputs
        self._graph, self._device, self._cache = plan.graph, plan.store.device, plan.store.cache
        self._shown: Sequence[int] = ()  # the tasks whose tops are in the result
        self._tensors: dict[str | Port | None, Array] = {}
        self._new_inputs = _NO_INPUTS  # nothing in the cache was computed from their values
        stamp = set()
        for name, given in inputs.items():
            self._tensors[name] = given.tensor
            stamp.add(given.key)
            if given.is_new:
                self._new_inputs, given.is_new = self._new_inputs | {name}, False
        # By the inputs that a task depends on: their keys, which are cached with its result.
        self._stamps = {frozenset(inputs): stamp}

    def needed(self, target: int) -> LayerResult:
        """Run the target, and before it each task that it needs and whose tops are not cached."""
        task = self._graph.tasks[target]
        self._shown = (target, *task.parents)
        schedule = self._plan.full_runs.get((target, self._new_inputs)) or self._needed_schedule(task)
        total = sum(len(chain.tasks) for chain, _ in schedule) + 1 if self._job.progress else 0
        return self._run(schedule, task, self._job.extras, 0, total)

    def each(self, target: int | None) -> Iterator[LayerResult]:
        """Run every task of the graph by itself."""
        schedule = _scheduled([Chain.alone(task) for task in self._graph.tasks.values()], ())
        for count, (chain, spent) in enumerate(schedule):
            (task,) = chain.tasks
            with_extras = self._job.extras and target in (None, task.index)
            yield self._run((), task, with_extras, count, len(schedule))
            for port in spent:
                self._tensors.pop(port, None)

    def _needed_schedule(self, target: Task) -> Schedule:
        """The chains to run before a task."""
        tasks, waiting = self._graph.tasks, list(target.parents)
        to_run: dict[int, Chain] = {}
        cached: set[int] = set()
        while waiting:
            index = waiting.pop()
            if index in to_run or index in cached:
                continue
            if self._load_cached(tasks[index]):
                cached.add(index)
                continue
            check_cancelled()
            chain = self._plan.chain_ending_at(index)
            for position in () if chain.members else range(len(chain.tasks) - 2, -1, -1):
                if self._load_cached(chain.tasks[position]):
                    cached.add(chain.tasks[position].index)
                    chain = self._plan.rest_of(chain, position)
                    break
            to_run[index] = chain
            waiting += chain.parents
        if cached and len(to_run) < 2:  # the cache holds all that could be freed
            return [(chain, ()) for chain in to_run.values()]
        chains = self._plan.with_replays([to_run[index] for index in sorted(to_run)])
        schedule = _scheduled(chains, target.ports)
        if self._new_inputs and not cached and all(map(self._is_settled, chains)):
            self._plan.full_runs[target.index, self._new_inputs] = schedule
        return schedule

    def _is_settled(self, chain: Chain) -> bool:
        """Whether a chain will run just like this whenever the same inputs are new."""
        return not (0 < chain.runs < JOINING_RUN or chain.tasks[0].inputs.isdisjoint(self._new_inputs))

    @np.errstate(all="ignore")  # overflow and NaN are results, as in Caffe
    def _run(self, schedule: Schedule, last: Task, with_extras: bool, count: int, total: int) -> LayerResult:
        """Run chains, and then the task whose result it gives. `count` of the `total` tasks are done."""
        cancelled, progress, tensors, task = self._job.cancelled, self._job.progress, self._tensors, last
        try:
            with self._device.reporting_faults(), Cancellable(cancelled, self._device.pace):
                for chain, spent in schedule:
                    task = chain.tasks[0]
                    if cancelled and cancelled():
                        raise Cancelled
                    if not self._run_quickly(chain):
                        for task in chain.tasks:
                            self._run_task(task, False)
                        for inner in chain.tasks[:-1]:
                            del tensors[inner.index, 0]
                    # Past its last reader, only the cache and the caller keep a tensor alive.
                    for port in spent:
                        tensors.pop(port, None)
                    count += len(chain.tasks)
                    if progress:
                        progress(count, total)
                task = last
                if cancelled and cancelled():
                    raise Cancelled
                result = self._run_task(last, with_extras)
                if progress:
                    progress(count + 1, total)
                if count + 1 >= total:
                    self._device.finish()
        except Cancelled:
            raise
        except ComputeError as error:
            if error.__cause__:  # the device failed: free its memory, and trust nothing on it
                self._cache.clear()
            raise layer_error(self._graph.snapshot, task.index, error) from error
        return result

    def _run_quickly(self, chain: Chain) -> bool:
        """Whether that could be done. If not, its tasks run one by one, and say what is wrong."""
        if chain.compute is None:
            return False
        operands = []
        for port, shape in chain.operands:
            tensor = self._tensors.get(port)
            if tensor is None or tensor.shape != shape:
                return False
            operands.append(tensor)
        if (computed := chain.compute(operands)) is None:
            return False
        self._keep(chain.tasks[-1], computed)
        return True

    def _run_task(self, task: Task, with_extras: bool) -> LayerResult:
        if not task.runs:
            return self._result(task, (), (), _NOTHING_COMPUTED)
        bottoms = list(map(self._tensors.get, task.bottoms))
        shapes: list[Sizes] = []
        for bottom in bottoms:
            if bottom is None:
                name = task.layer.bottoms[len(shapes)]
                if task.bottoms[len(shapes)] is None:
                    raise ComputeError(f"no layer before it writes its bottom {name}")
                raise ComputeError(f"no input was given for {name}")
            shapes.append(bottom.shape)
        task = self._graph.resolved(task, tuple(shapes))
        step = self._plan.step(task)
        if (computed := self._load_cached(task, with_extras)) is None:
            exact_pass = None if with_extras else self._plan.exact_pass(task)
            computed = (exact_pass and exact_pass.compute(bottoms)) or step.compute(bottoms, with_extras)
            self._keep(task, computed)
        return self._result(task, bottoms, step.weights(), computed)

    def _result(
        self, task: Task, bottoms: Sequence[Array], weights: Sequence[Array], computed: Computed
    ) -> LayerResult:
        extras = computed.extras or {}
        freeze((*bottoms, *computed.tops, *extras.values()))  # the cache holds them too
        tops: list[Array | None] = list(computed.tops) or [None] * len(task.fed)
        for slot, name in enumerate(task.fed):
            if name is not None:
                tops[slot] = self._inputs[name].tensor
        return LayerResult(
            self._graph.snapshot, task.index, self._device, task.outcome, bottoms, tops, list(weights),
            extras, task.generated, partial(self._graph.generated_layers, task.index),
        )  # fmt: skip

    def _stamp_of(self, inputs: frozenset[str]) -> set[int]:
        stamp = self._stamps[inputs] = {self._inputs[name].key for name in inputs}
        return stamp

    def _load_cached(self, task: Task, with_extras: bool = False) -> Computed | None:
        if not (task.runs and self._new_inputs.isdisjoint(task.inputs)):
            return None
        computed: Computed
        stamp, computed = self._cache.get(self._graph.keys[task.index]) or _NOT_CACHED
        if stamp != (self._stamps.get(task.inputs) or self._stamp_of(task.inputs)):
            return None
        if with_extras and computed.extras is None:
            return None
        for slot, top in enumerate(computed.tops):
            self._tensors[task.index, slot] = top
        return computed

    def _keep(self, task: Task, computed: Computed) -> None:
        for slot, top in enumerate(computed.tops):
            self._tensors[task.index, slot] = top
        stamp = self._stamps.get(task.inputs) or self._stamp_of(task.inputs)
        # Undoing an edit needs only what is shown. Results from an input's earlier values are of no use.
        versions = VERSIONS if task.index in self._shown and self._new_inputs.isdisjoint(task.inputs) else 1
        self._cache.put(
            self._graph.keys[task.index], (stamp, computed), computed.size, task.subject, versions
        )


def _scheduled(chains: Sequence[Chain], kept: Iterable[Port]) -> Schedule:
    schedule, used_later = [], set(kept)
    for chain in reversed(chains):
        spent = set(chain.ports) - used_later
        used_later |= spent
        schedule.append((chain, spent))
    return schedule[::-1]
