"""A job as a graph of tasks, one for each layer that it needs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct
from numpy.typing import ArrayLike

from compute.engine.dependencies import fed_ports, is_fed, needed_layers, obstacle, whole_net
from compute.engine.tensor_store import InputTensor, TensorStore
from compute.errors import ComputeError
from compute.job import Job
from compute.seeds import digest
from compute.weights.resolver import FillerSpec, WeightResolver, WeightSource
from params.net.inference import infer
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Shape
from params.net.snapshot import Snapshot
from params.net.wiring import Port, find_ancestors


class Task(Struct, gc=False):
    """One layer of a job, with where its bottoms and weights come from."""

    index: int
    layer: Layer
    outcome: LayerInference
    fed: list[InputTensor | None]  # by top
    runs: bool  # false where its tops come from outside
    bottoms: Sequence[InputTensor | Port | None] = ()
    parents: Sequence[int] = ()
    weight_sources: tuple[WeightSource, ...] | None = ()  # None until the layer's real bottoms are known
    key: bytes = b""  # a hash of everything that its tops depend on, under which they are cached

    @property
    def generated(self) -> bool:
        return any(isinstance(source, FillerSpec) for source in self.weight_sources or ())


def layer_error(snapshot: Snapshot, index: int, reason: object) -> ComputeError:
    layer = snapshot.layers[index]
    name = layer.name or f"of type {layer.type_name}"
    return ComputeError(f"Layer {name} cannot run: {str(reason).rstrip('.')}.", index)


class TaskGraph:
    """The tasks of one job, in an order in which they can run. Building it computes no tensor."""

    def __init__(self, store: TensorStore, job: Job) -> None:
        self._store, self._seed = store, job.seed
        ports = fed_ports(job.snapshot, job.inputs)
        self._given = {port: store.input_tensor(blob, job.inputs[blob]) for port, blob in ports.items()}
        self.snapshot = _with_shapes_of(job.snapshot, self._given)
        self._resolver = WeightResolver(self.snapshot, job.weights, job.seed, job.generate_misfits)
        self.tasks: dict[int, Task] = {}  # by layer index

    def add_net(self, target: int | None) -> None:
        """Add tasks for the whole net, or for a layer and all that it needs."""
        snapshot = self.snapshot
        if target is None:
            order = whole_net(snapshot, self._given)
        elif snapshot.wiring.sources[target] is None:
            phase = snapshot.state.phase.name
            raise layer_error(
                snapshot, target, f"its include and exclude rules leave it out of phase {phase}"
            )
        else:
            order = needed_layers(snapshot, [target], self._given)
        for index in order:
            layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
            assert outcome is not None
            fed = [self._given.get((index, slot)) for slot in range(len(layer.tops))]
            self.tasks[index] = task = Task(
                index, layer, outcome, fed, not (is_fed(layer) or (fed and all(fed)))
            )
            if task.runs:
                ports = snapshot.wiring.sources[index] or ()
                self._wire(task, [port and self._given.get(port, port) for port in ports])

    def add_alone(self, index: int, bottoms: Sequence[ArrayLike]) -> None:
        layer = self.snapshot.layers[index]
        given = [self._store.input_tensor(slot, values) for slot, values in enumerate(bottoms)]
        outcome = self._inferred(layer, tuple(bottom.host.shape for bottom in given))
        self.tasks[index] = task = Task(index, layer, outcome, [None] * len(layer.tops), True)
        self._wire(task, given)

    def resolve(self, task: Task, shapes: tuple[Shape, ...]) -> tuple[WeightSource, ...]:
        """Update a task for its real bottom shapes, which can depend on data. Returns its weight sources."""
        if shapes != task.outcome.bottoms:
            task.outcome, task.weight_sources = self._inferred(task.layer, shapes), None
        if reason := obstacle(task.layer, task.outcome):
            raise ComputeError(reason)
        if task.weight_sources is None:
            task.weight_sources = self._resolver.sources(task.index, task.outcome)
        return task.weight_sources

    def generated_layers(self, index: int) -> list[int]:
        """The layers with generated weights among this one and those that it needs."""
        needed = find_ancestors([index], lambda each: self.tasks[each].parents)
        return sorted(index for index in needed if self.tasks[index].generated)

    def _inferred(self, layer: Layer, shapes: tuple[Shape, ...]) -> LayerInference:
        return infer(layer, shapes, self.snapshot.state.phase, lambda first, second: "")

    def _wire(self, task: Task, bottoms: Sequence[InputTensor | Port | None]) -> None:
        layer, outcome = task.layer, task.outcome
        task.bottoms, task.parents = bottoms, [port[0] for port in bottoms if isinstance(port, tuple)]
        if outcome.weights != ():
            task.weight_sources = None
        if outcome.weights:
            with suppress(ComputeError):  # raised again when the layer runs
                task.weight_sources = self._resolver.sources(task.index, outcome)
        weight_keys: object
        if task.weight_sources is None:
            weight_keys = self._store.fresh_key()
        else:
            weight_keys = [s if isinstance(s, FillerSpec) else s.serial for s in task.weight_sources]
        task.key = digest(
            (
                layer.signature,
                layer.name,
                layer.has_bad_values,
                layer.schema.id,
                self.snapshot.state.phase.value,
                self._seed,
            ),
            [(self.tasks[b[0]].key, b[1]) if isinstance(b, tuple) else b and b.key for b in bottoms],
            weight_keys,
            None if bottoms else outcome.tops,  # the user can give DummyData other shapes
        )


def _with_shapes_of(snapshot: Snapshot, given: Mapping[Port, InputTensor]) -> Snapshot:
    changed = {
        snapshot.layers[index].tops[slot]: values.host.shape
        for (index, slot), values in given.items()
        if (outcome := snapshot.outcomes[index]) and outcome.tops[slot] != values.host.shape
    }
    return snapshot.viewed(shapes={**snapshot.shapes, **changed}) if changed else snapshot
