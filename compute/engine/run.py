"""One run through a plan, on one set of inputs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial

from msgspec import Struct

from compute.arrays import Array, Sizes
from compute.cancellation import Cancellable
from compute.engine.cache import VERSIONS
from compute.engine.chains import Chain
from compute.engine.plan import Plan
from compute.engine.steps import Computed
from compute.engine.tasks import Task, layer_error
from compute.engine.tensor_store import InputTensor
from compute.errors import Cancelled, ComputeError
from compute.job import Job, LayerResult
from params.net.wiring import Port

_NOTHING_COMPUTED = Computed()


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
        # Nothing in the cache was computed from these.
        self._new_inputs = frozenset([name for name, given in inputs.items() if given.start_use()])
        self._input_keys: dict[frozenset[str], frozenset[int]] = {}
        self._computed: dict[int, Computed] = {}

    def needed(self, target: int) -> LayerResult:
        """Run the target, and before it each task that it needs and whose tops are not cached."""
        chains = self._plan.full_runs.get((target, self._new_inputs)) or self._needed_chains(target)
        return next(self._run_groups([chains], target))

    def each(self, target: int | None) -> Iterator[LayerResult]:
        """Run every task of the graph by itself."""
        return self._run_groups(
            [[Chain([task], task.parents)] for task in self._graph.tasks.values()], target
        )

    def _needed_chains(self, target: int) -> list[Chain]:
        tasks = self._graph.tasks
        to_run = {target: Chain([tasks[target]], tasks[target].parents)}
        waiting, is_full = list(tasks[target].parents), True
        while waiting:
            index = waiting.pop()
            if index in to_run or index in self._computed:
                continue
            if self._load_cached(tasks[index]):
                is_full = False
                continue
            chain = self._plan.chain_ending_at(index)
            for position in reversed(range(len(chain.tasks) - 1)):
                if self._load_cached(chain.tasks[position]):
                    chain, is_full = self._plan.rest_of(chain, position), False
                    break
            to_run[index] = chain
            waiting += chain.parents
        chains = [to_run[index] for index in sorted(to_run)]
        if is_full and all(task.inputs & self._new_inputs for chain in chains for task in chain.tasks):
            self._plan.full_runs[target, self._new_inputs] = chains
        return chains

    def _run_groups(self, groups: Sequence[Sequence[Chain]], target: int | None) -> Iterator[LayerResult]:
        """Run each group of chains under one device guard, and yield the result of its last task.

        Chains are grouped because entering the guard takes as long as a small layer does.
        """
        chains, job, computed = [chain for group in groups for chain in group], self._job, self._computed
        last_readers = {index: chain for chain in chains for index in chain.parents}
        count, total = 0, sum([len(chain.tasks) for chain in chains]) if job.progress else 0
        for group in groups:
            task = group[0].tasks[0]
            try:
                with self._device.guarded(), Cancellable(job.cancelled, self._device.pace):
                    for chain in group:
                        task = chain.tasks[0]
                        if job.cancelled and job.cancelled():
                            raise Cancelled
                        if not (chain.single_pass and self._run_in_one_pass(chain)):
                            for task in chain.tasks:
                                done = self._run_task(task, job.extras and target in (None, task.index))
                            for member in chain.tasks:
                                if member.index not in last_readers:
                                    computed.pop(member.index, None)
                        # Past its last reader, only the cache and the caller keep a tensor alive.
                        for index in chain.parents:
                            if last_readers[index] is chain:
                                computed.pop(index, None)
                        if job.progress:
                            count += len(chain.tasks)
                            job.progress(count, total)
                    if group is groups[-1]:
                        self._device.finish()
            except Cancelled:
                raise
            except ComputeError as error:
                if error.__cause__:  # the device failed: free its memory, and trust nothing on it
                    self._cache.clear()
                raise layer_error(self._graph.snapshot, task.index, error) from error
            yield self._result(done)

    def _result(self, done: _FinishedTask) -> LayerResult:
        task = done.task
        own_tops = zip(task.fed, done.computed.tops or [None] * len(task.fed), strict=True)
        return LayerResult(
            snapshot=self._graph.snapshot,
            index=task.index,
            device=self._device,
            outcome=task.outcome,
            bottoms=done.bottoms,
            tops=[own if name is None else self._inputs[name].tensor for name, own in own_tops],
            weights=list(done.weights),
            extras=done.computed.extras or {},
            generated=task.generated,
            generated_layers=partial(self._graph.generated_layers, task.index),
        )

    def _run_in_one_pass(self, chain: Chain) -> bool:
        """Whether that could be done. If not, its tasks run one by one, and say what is wrong."""
        assert chain.single_pass
        source, addend = map(self._tensor, chain.operands)
        if source is None or addend is None or (source.shape, addend.shape) != chain.shapes:
            return False
        if (computed := chain.single_pass.compute(source, addend)) is None:
            return False
        self._keep(chain.tasks[-1], computed)
        return True

    def _run_task(self, task: Task, with_extras: bool) -> _FinishedTask:
        if not task.runs:
            return _FinishedTask(task)
        bottoms = list(map(self._tensor, task.bottoms))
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
        weights = step.weights()
        if not self._load_cached(task, with_extras):
            self._keep(task, step.compute(bottoms, weights, with_extras))
        return _FinishedTask(task, bottoms, weights, self._computed[task.index])

    def _tensor(self, origin: str | Port | None) -> Array:
        """None if nothing gives it."""
        if isinstance(origin, tuple):
            computed = self._computed.get(origin[0])
            return None if computed is None else computed.tops[origin[1]]
        return None if origin is None else self._inputs[origin].tensor

    def _key(self, task: Task) -> Hashable:
        """What a task's tops are cached under."""
        if (keys := self._input_keys.get(task.inputs)) is None:
            keys = self._input_keys[task.inputs] = frozenset([self._inputs[name].key for name in task.inputs])
        return task.key, keys

    def _load_cached(self, task: Task, with_extras: bool = False) -> bool:
        if not self._new_inputs.isdisjoint(task.inputs):
            return False
        computed: Computed | None = self._cache.get(self._key(task))
        if computed is None or (with_extras and computed.extras is None):
            return False
        self._computed[task.index] = computed
        return True

    def _keep(self, task: Task, computed: Computed) -> None:
        self._computed[task.index] = computed
        # Results from an input's earlier values can never be asked for again.
        versions = VERSIONS if self._new_inputs.isdisjoint(task.inputs) else 1
        self._cache.put(self._key(task), computed, computed.size, task.subject, versions)
