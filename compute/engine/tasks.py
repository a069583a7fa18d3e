"""A job as a list of tasks. A task's key names all that its tops depend on, and is known before they are."""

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
from params.net.wiring import Port


class Task(Struct, gc=False):
    index: int
    layer: Layer
    outcome: LayerInference
    fed: list[InputTensor | None]  # by top
    runs: bool  # false where its tops come from outside
    bottoms: Sequence[InputTensor | Port | None] = ()
    parents: Sequence[int] = ()
    learned: tuple[WeightSource, ...] | None = ()  # None where that must wait for the layer's turn
    key: bytes = b""

    @property
    def generated(self) -> bool:
        return any(isinstance(source, FillerSpec) for source in self.learned or ())


def refusal(snapshot: Snapshot, index: int, reason: object) -> ComputeError:
    layer = snapshot.layers[index]
    name = layer.name or f"of type {layer.type_name}"
    return ComputeError(f"Layer {name} cannot run: {str(reason).rstrip('.')}.", index)


class TaskGraph:
    def __init__(self, store: TensorStore, job: Job) -> None:
        self._store, self._seed = store, job.seed
        ports = fed_ports(job.snapshot, job.inputs)
        self._given = {port: store.given(blob, job.inputs[blob]) for port, blob in ports.items()}
        self.snapshot = _with_shapes_of(job.snapshot, self._given)
        self._resolver = WeightResolver(self.snapshot, job.weights, job.seed, job.generate_misfits)
        self.tasks: dict[int, Task] = {}  # in the order in which they can run

    def add_net(self, target: int | None) -> None:
        """The whole net, or a layer and all that it needs."""
        snapshot = self.snapshot
        if target is None:
            order = whole_net(snapshot, self._given)
        elif snapshot.wiring.sources[target] is None:
            phase = snapshot.state.phase.name
            raise refusal(snapshot, target, f"its include and exclude rules leave it out of phase {phase}")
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
        given = [self._store.given(slot, values) for slot, values in enumerate(bottoms)]
        outcome = self._inferred(layer, tuple(bottom.host.shape for bottom in given))
        self.tasks[index] = task = Task(index, layer, outcome, [None] * len(layer.tops), True)
        self._wire(task, given)

    def settle(self, task: Task, shapes: tuple[Shape, ...]) -> tuple[WeightSource, ...]:
        """Fit a task to the bottoms that it really has, which a Filter can change. Gives its weights."""
        if shapes != task.outcome.bottoms:
            task.outcome, task.learned = self._inferred(task.layer, shapes), None
        if reason := obstacle(task.layer, task.outcome):
            raise ComputeError(reason)
        if task.learned is None:
            task.learned = self._resolver.sources(task.index, task.outcome)
        return task.learned

    def generated_layers(self, index: int) -> list[int]:
        needed = {index}
        for task in reversed(self.tasks.values()):
            if task.index in needed:
                needed.update(task.parents)
        return sorted(index for index in needed if self.tasks[index].generated)

    def _inferred(self, layer: Layer, shapes: tuple[Shape, ...]) -> LayerInference:
        return infer(layer, shapes, self.snapshot.state.phase, lambda first, second: "")

    def _wire(self, task: Task, bottoms: Sequence[InputTensor | Port | None]) -> None:
        layer, outcome = task.layer, task.outcome
        task.bottoms, task.parents = bottoms, [port[0] for port in bottoms if isinstance(port, tuple)]
        if outcome.weights != ():
            task.learned = None
        if outcome.weights:
            with suppress(ComputeError):  # told when the layer's turn comes
                task.learned = self._resolver.sources(task.index, outcome)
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
            self._store.fresh_key()
            if task.learned is None
            else [s if isinstance(s, FillerSpec) else s.serial for s in task.learned],
            None if bottoms else outcome.tops,  # the user can give DummyData other shapes
        )


def _with_shapes_of(snapshot: Snapshot, given: Mapping[Port, InputTensor]) -> Snapshot:
    changed = {
        snapshot.layers[index].tops[slot]: values.host.shape
        for (index, slot), values in given.items()
        if (outcome := snapshot.outcomes[index]) and outcome.tops[slot] != values.host.shape
    }
    return snapshot.viewed(shapes={**snapshot.shapes, **changed}) if changed else snapshot
