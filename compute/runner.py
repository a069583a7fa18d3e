"""Running a net, with results kept so that an edit recomputes only from the edited layer on."""

from collections.abc import Iterator, Mapping, Sequence

from numpy.typing import ArrayLike

from compute.arrays import Sizes
from compute.device import Device
from compute.engine.cache import Budget
from compute.engine.plan import Plan
from compute.engine.run import Run
from compute.engine.tensor_store import InputTensor, TensorStore
from compute.errors import require_type
from compute.forward_context import DEFAULT_BUDGET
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
        self._plan: Plan | None = None  # of the last job, which the next may use again

    def release(self) -> None:
        """Empty the cache and free its memory."""
        self._plan = None
        self.store.cache.clear()
        self.device.release()

    def run_to(self, job: Job, layer: int | str) -> LayerResult:
        """Run a layer on the job's inputs, and before it only what it needs and the cache lacks.

        Layers before it may be computed in one pass, such as a convolution with its BatchNorm, Scale and
        ReLU. A blob in the middle of those is computed when it is asked for.
        """
        _require_job(job)
        inputs, shapes = _inputs(self.store, job.inputs)
        plan = self._plan
        if plan is None or not plan.graph.serves(job, shapes):
            plan = self._plan = Plan(job, shapes, self.store, plan)
        index = job.snapshot.find_layer(layer, by_phase=True)
        plan.graph.add_net(index)
        return Run(plan, job, inputs).needed(index)

    def run_each(self, job: Job, layer: int | str | None = None) -> Iterator[LayerResult]:
        """Every layer's result in order: of the whole net, or of a layer and all that it needs.

        This is a one-off pass. It caches nothing, and holds a tensor only until its last reader has run.
        """
        _require_job(job)
        store = TensorStore(self.device, self.store.largest, Budget(0))
        inputs, shapes = _inputs(store, job.inputs)
        plan = Plan(job, shapes, store)
        index = None if layer is None else job.snapshot.find_layer(layer, by_phase=True)
        plan.graph.add_net(index)
        return Run(plan, job, inputs).each(index)

    def run_layer(self, job: Job, layer: int | str, bottoms: Sequence[ArrayLike]) -> LayerResult:
        """Run one layer on host arrays, one for each of its bottoms, whatever comes before it."""
        _require_job(job)
        plan = Plan(job, _inputs(self.store, job.inputs)[1], self.store)
        index = job.snapshot.find_layer(layer, by_phase=True)
        inputs, shapes = _inputs(self.store, {str(slot): each for slot, each in enumerate(bottoms)})
        plan.graph.add_alone(index, shapes)
        return Run(plan, job, inputs).needed(index)


def _require_job(job: Job) -> None:
    require_type("job", job, Job, "Make one with Job(net, inputs).")


def _inputs(
    store: TensorStore, arrays: Mapping[str, ArrayLike]
) -> tuple[dict[str, InputTensor], dict[str, Sizes]]:
    """The arrays on the device, and their shapes."""
    inputs, shapes = {}, {}
    for name, values in arrays.items():
        given = inputs[name] = store.input_tensor(name, values)
        shapes[name] = given.host.shape
    return inputs, shapes
