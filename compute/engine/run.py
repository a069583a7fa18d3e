"""One run through a plan, on one set of inputs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec import Struct

from compute.arrays import Array, Sizes
from compute.cancellation import Cancellable, check_cancelled
from compute.engine.cache import VERSIONS
from compute.engine.chains import Chain
from compute.engine.plan import Plan, Schedule
from compute.engine.steps import Computed
from compute.engine.tasks import Task, layer_error
from compute.engine.tensor_store import InputTensor, freeze
from compute.errors import Cancelled, ComputeError
from compute.job import Job, LayerResult
from params.net.wiring import Port

_NOTHING_COMPUTED = Computed()
_NOT_CACHED = None, _NOTHING_COMPUTED


class _InputState(Struct, frozen=True, gc=False):
    """About the inputs that a task depends on."""

    stamp: set[int]  # their keys, which are cached with its result
    is_new: bool  # whether nothing in the cache was computed from their values


class _FinishedTask(Struct, frozen=True, gc=False):
    task: Task
    bottoms: Sequence[Array] = ()
    weights: Sequence[Array] = ()
    computed: Computed = _NOTHING_COMPUTED


class Run:
    """The state of one call of a Runner."""

    def __init__(self, plan: Plan, job: Job, inputs: Mapping[str, InputTensor]) -> None:
        self._plan, self._job, self._inputs = plan, job, inputs
        self._graph, self._device, self._cache = plan.graph, plan.store.device, plan.store.cache
        self._new_inputs = frozenset([name for name, given in inputs.items() if given.start_use()])
        self._shown: Sequence[int] = ()  # the tasks whose tops are in the result
        self._input_states: dict[frozenset[str], _InputState] = {}
        self._tensors: dict[str | Port | None, Array] = {name: given.tensor for name, given in inputs.items()}

    def needed(self, target: int) -> LayerResult:
        """Run the target, and before it each task that it needs and whose tops are not cached."""
        self._shown = (target, *self._graph.tasks[target].parents)
        schedule = self._plan.full_runs.get((target, self._new_inputs)) or self._needed_schedule(target)
        total = sum([len(chain.tasks) for chain, _ in schedule]) if self._job.progress else 0
        return self._run(schedule, target, 0, total)

    def each(self, target: int | None) -> Iterator[LayerResult]:
        """Run every task of the graph by itself."""
        schedule = _scheduled([Chain([task], task.parents) for task in self._graph.tasks.values()])
        for count, entry in enumerate(schedule):
            yield self._run([entry], target, count, len(schedule))

    def _needed_schedule(self, target: int) -> Schedule:
        tasks = self._graph.tasks
        to_run = {target: Chain([tasks[target]], tasks[target].parents)}
        waiting = list(tasks[target].parents)
        cached: set[int] = set()
        while waiting:
            index = waiting.pop()
            if index in to_run or index in cached:
                continue
            check_cancelled()
            if self._load_cached(tasks[index]):
                cached.add(index)
                continue
            chain = self._plan.chain_ending_at(index)
            for position in reversed(range(len(chain.tasks) - 1)):
                if self._load_cached(chain.tasks[position]):
                    cached.add(chain.tasks[position].index)
                    chain = self._plan.rest_of(chain, position)
                    break
            to_run[index] = chain
            waiting += chain.parents
        if len(to_run) == 1:  # there is no later task to free tensors for
            return [(to_run[target], ())]
        schedule = _scheduled([to_run[index] for index in sorted(to_run)])
        if not cached and all(chain.tasks[0].inputs & self._new_inputs for chain in to_run.values()):
            self._plan.full_runs[target, self._new_inputs] = schedule
        return schedule

    def _run(self, schedule: Schedule, target: int | None, count: int, total: int) -> LayerResult:
        """Run chains, and give the result of the last task. `count` of the `total` tasks are done already."""
        job, tensors, task = self._job, self._tensors, schedule[0][0].tasks[0]
        try:
            with self._device.guarded(), Cancellable(job.cancelled, self._device.pace):
                for chain, spent in schedule:
                    task = chain.tasks[0]
                    if job.cancelled and job.cancelled():
                        raise Cancelled
                    if not self._run_quickly(chain):
                        for task in chain.tasks:
                            done = self._run_task(task, job.extras and target in (None, task.index))
                    # Past its last reader, only the cache and the caller keep a tensor alive.
                    for port in spent:
                        tensors.pop(port, None)
                    count += len(chain.tasks)
                    if job.progress:
                        job.progress(count, total)
                if count >= total:
                    self._device.finish()
        except Cancelled:
            raise
        except ComputeError as error:
            if error.__cause__:  # the device failed: free its memory, and trust nothing on it
                self._cache.clear()
            raise layer_error(self._graph.snapshot, task.index, error) from error
        return self._result(done)

    def _result(self, done: _FinishedTask) -> LayerResult:
        task, extras = done.task, done.computed.extras or {}
        for tensor in (*done.bottoms, *done.computed.tops, *extras.values()):
            freeze(tensor)  # the cache holds it too
        tops: list[Array | None] = list(done.computed.tops) or [None] * len(task.fed)
        for slot, name in enumerate(task.fed):
            if name is not None:
                tops[slot] = self._inputs[name].tensor
        generated_layers = partial(self._graph.generated_layers, task.index)
        return LayerResult(
            self._graph.snapshot, task.index, self._device, task.outcome, done.bottoms, tops,
            list(done.weights), extras, task.generated, generated_layers,
        )  # fmt: skip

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

    def _run_task(self, task: Task, with_extras: bool) -> _FinishedTask:
        if not task.runs:
            return _FinishedTask(task)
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
            self._keep(task, computed := step.compute(bottoms, with_extras))
        return _FinishedTask(task, bottoms, step.weights(), computed)

    def _state_of(self, inputs: frozenset[str]) -> _InputState:
        stamp = {self._inputs[name].key for name in inputs}
        state = self._input_states[inputs] = _InputState(stamp, not self._new_inputs.isdisjoint(inputs))
        return state

    def _load_cached(self, task: Task, with_extras: bool = False) -> Computed | None:
        state = self._input_states.get(task.inputs) or self._state_of(task.inputs)
        if state.is_new or not task.runs:
            return None
        computed: Computed
        stamp, computed = self._cache.get(self._graph.keys[task.index]) or _NOT_CACHED
        if stamp != state.stamp or (with_extras and computed.extras is None):
            return None
        for slot, top in enumerate(computed.tops):
            self._tensors[task.index, slot] = top
        return computed

    def _keep(self, task: Task, computed: Computed) -> None:
        for slot, top in enumerate(computed.tops):
            self._tensors[task.index, slot] = top
        state = self._input_states.get(task.inputs) or self._state_of(task.inputs)
        # Undoing an edit needs only what is shown. Results from an input's earlier values are of no use.
        versions = 1 if state.is_new or task.index not in self._shown else VERSIONS
        key = self._graph.keys[task.index]
        self._cache.put(key, (state.stamp, computed), computed.size, task.subject, versions)


def _scheduled(chains: Sequence[Chain]) -> Schedule:
    last_uses: dict[Port, int] = {}
    for position, chain in enumerate(chains):
        for task in chain.tasks:
            for port in task.ports:
                last_uses[port] = position
    spent: list[list[Port]] = [[] for _ in chains]
    for port, position in last_uses.items():
        spent[position].append(port)
    return list(zip(chains, spent, strict=True))
