"""A net as a graph of tasks, one for each layer that is needed. It serves any inputs of the same shapes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from threading import Lock
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import Sizes
from compute.engine.dependencies import fed_ports, is_fed, needed_layers, obstacle, whole_net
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
    """One layer of a job, with where its bottoms and weights come from. A string is the name of an input."""

    index: int
    layer: Layer
    outcome: LayerInference
    fed: list[str | None]  # by top
    runs: bool  # false where its tops come from outside
    bottoms: Sequence[str | Port | None] = ()
    parents: Sequence[int] = ()
    weight_sources: tuple[WeightSource, ...] | None = ()  # None until the layer's real bottoms are known
    obstacle: str = ""  # why it cannot run on the bottoms of its outcome
    own_key: bytes = b""  # a hash of what it does to its bottoms
    key: bytes = b""  # a hash of everything that its tops depend on, but for the values of `inputs`
    inputs: frozenset[str] = frozenset()
    subject: Hashable = None  # what its result is a version of, in the cache

    @property
    def generated(self) -> bool:
        return any(isinstance(source, FillerSpec) for source in self.weight_sources or ())


def layer_error(snapshot: Snapshot, index: int, reason: object) -> ComputeError:
    layer = snapshot.layers[index]
    name = layer.name or f"of type {layer.type_name}"
    return ComputeError(f"Layer {name} cannot run: {str(reason).rstrip('.')}.", index)


class TaskGraph:
    """The tasks of a job, which are added as they are needed. Building it computes no tensor.

    `shapes` are those of the job's inputs. An `earlier` graph, of the net before an edit, saves work.
    """

    def __init__(self, job: Job, shapes: Mapping[str, Sizes], earlier: "TaskGraph | None" = None) -> None:
        self._identity = _identity(job, shapes)
        self._net, self._weights = job.snapshot, job.weights  # held, so that their ids stay theirs
        self._given = fed_ports(job.snapshot, shapes)
        changed = {
            blob: shapes[blob]
            for (index, slot), blob in self._given.items()
            if (outcome := job.snapshot.outcomes[index]) and outcome.tops[slot] != shapes[blob]
        }
        self.snapshot = (
            job.snapshot.viewed(shapes={**job.snapshot.shapes, **changed}) if changed else job.snapshot
        )
        self._resolver = WeightResolver(self.snapshot, job.weights, job.seed, job.generate_misfits)
        self.seed = job.seed
        self._conditions = self.snapshot.state.phase.value, job.seed
        self._earlier: dict[Layer, Task] = {}
        if earlier and earlier._conditions == self._conditions:
            self._earlier = {task.layer: task for task in list(earlier.tasks.values())}
        self._covered = set(self._given)  # the tops that need no further task
        self._generated_late: set[int] = set()
        self._lock = Lock()
        self.tasks: dict[int, Task] = {}  # by layer index, each after those that it needs

    def serves(self, job: Job, shapes: Mapping[str, Sizes]) -> bool:
        return self._identity == _identity(job, shapes)

    def add_net(self, target: int | None) -> None:
        """Add tasks for the whole net, or for a layer and all that it needs."""
        snapshot = self.snapshot
        if target in self.tasks:
            return
        if target is not None and snapshot.wiring.sources[target] is None:
            phase = snapshot.state.phase.name
            raise layer_error(
                snapshot, target, f"its include and exclude rules leave it out of phase {phase}"
            )
        with self._lock:
            if target is None:
                self._add(whole_net(snapshot, self._given))
            else:
                self._add(needed_layers(snapshot, [target], self._covered))

    def add_alone(self, index: int, shapes: Mapping[str, Sizes]) -> None:
        """Add a task whose bottoms are these inputs."""
        layer = self.snapshot.layers[index]
        task = Task(
            index, layer, self._inferred(layer, tuple(shapes.values())), [None] * len(layer.tops), True
        )
        self._wire(task, list(shapes))
        task.subject = ("alone", index)
        self.tasks[index] = task

    def resolved(self, task: Task, shapes: tuple[Shape, ...]) -> Task:
        """The task for its real bottom shapes, which can depend on data. Raises ComputeError."""
        if shapes != task.outcome.bottoms:
            outcome = self._inferred(task.layer, shapes)
            task = replace(task, outcome=outcome, weight_sources=None, obstacle=obstacle(task.layer, outcome))
        if task.obstacle:
            raise ComputeError(task.obstacle)
        if task.weight_sources is None:
            task = replace(task, weight_sources=self._resolver.sources(task.index, task.outcome))
            # For `generated_layers`, which may be asked when only the cache has this result.
            if task.generated:
                self._generated_late.add(task.index)
        return task

    def generated_layers(self, index: int) -> list[int]:
        """The layers with generated weights among this one and those that it needs."""
        needed = find_ancestors([index], lambda each: self.tasks[each].parents)
        return sorted(each for each in needed if self.tasks[each].generated or each in self._generated_late)

    def _add(self, order: Iterable[int]) -> None:
        layers, outcomes, sources = self.snapshot.layers, self.snapshot.outcomes, self.snapshot.wiring.sources
        given = self._given.get
        for index in order:
            layer, outcome = layers[index], outcomes[index]
            assert outcome is not None
            tops = [(index, slot) for slot in range(len(layer.tops))]
            fed = list(map(given, tops))
            task = Task(index, layer, outcome, fed, not (is_fed(layer) or (fed and all(fed))))
            if task.runs:
                self._wire(task, [port and given(port, port) for port in sources[index] or ()])
            self.tasks[index] = task
            self._covered.update(tops)

    def _inferred(self, layer: Layer, shapes: tuple[Shape, ...]) -> LayerInference:
        return infer(layer, shapes, self.snapshot.state.phase, lambda first, second: "")

    def _wire(self, task: Task, bottoms: Sequence[str | Port | None]) -> None:
        task.bottoms, task.parents = bottoms, [port[0] for port in bottoms if isinstance(port, tuple)]
        if task.outcome.weights != ():
            task.weight_sources = None
        if task.outcome.weights:
            with suppress(ComputeError):  # raised again when the layer runs
                task.weight_sources = self._resolver.sources(task.index, task.outcome)
        before = self._earlier.get(task.layer)
        if (
            before
            and before.runs
            and (before.outcome, before.weight_sources) == (task.outcome, task.weight_sources)
            and task.weight_sources is not None
        ):
            task.obstacle, task.own_key = before.obstacle, before.own_key
        else:
            task.obstacle, task.own_key = obstacle(task.layer, task.outcome), self._own_key(task)
        key = blake2b(task.own_key, digest_size=16)
        for bottom in bottoms:
            if not isinstance(bottom, tuple):
                key.update(digest(bottom))
                task.inputs |= {bottom} if bottom is not None else set()
            else:
                parent = self.tasks[bottom[0]]
                key.update(b"%b%8d" % (parent.key, bottom[1]))
                task.inputs = task.inputs | parent.inputs if task.inputs else parent.inputs
        task.key, task.subject = key.digest(), task.index

    def _own_key(self, task: Task) -> bytes:
        layer, outcome = task.layer, task.outcome
        if task.weight_sources is None:
            return uuid4().bytes
        return digest(
            (layer.signature, layer.name, layer.has_bad_values, layer.schema.id, self._conditions),
            [source if isinstance(source, FillerSpec) else source.serial for source in task.weight_sources],
            outcome.bottoms or outcome.tops,  # the user can give DummyData other shapes
        )


def _identity(job: Job, shapes: Mapping[str, Sizes]) -> object:
    return id(job.snapshot), id(job.weights), job.seed, job.generate_misfits, shapes
