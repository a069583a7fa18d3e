"""A net as a graph of tasks, one for each layer that is needed. It serves any inputs of the same shapes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from itertools import filterfalse
from threading import Lock
from uuid import uuid4

from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import Sizes
from compute.cancellation import check_cancelled
from compute.engine.dependencies import fed_ports, is_fed, needed_parents, obstacle, whole_net
from compute.errors import ComputeError
from compute.job import Job
from compute.seeds import digest
from compute.weights.resolver import FillerSpec, WeightResolver, WeightSource
from params.net.inference import infer
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Shape, format_shape, known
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
    ports: Sequence[Port] = ()  # the computed tops that it reads or writes
    weight_sources: tuple[WeightSource, ...] | None = ()  # None until the layer's real bottoms are known
    generated: bool = False  # whether any of those is a filler
    obstacle: str = ""  # why it cannot run on the bottoms of its outcome
    own_key: bytes = b""  # a hash of what it does to its bottoms
    wired_key: bytes = b""  # that, and which top or input each bottom is
    inputs: frozenset[str] = frozenset()  # all that its tops depend on
    subject: Hashable = None  # what its result is a version of, in the cache


class _Search(Struct, frozen=True, gc=False):
    """The result of one search for the layers that a target needs and that have no task yet."""

    target: int
    tasks_before: int  # how many tasks there were; fewer if earlier planning was cancelled
    missing: Sequence[int]  # in order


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
        self._layers = self.snapshot.layers
        self.seed = job.seed
        self._conditions = self.snapshot.state.phase.value, job.seed
        # The earlier tasks: by index while the wiring stays, and otherwise by layer.
        self._as_before: Mapping[int, Task] = {}
        self._moved: Mapping[Layer, Task] = {}
        self.is_wired_as_before = self._is_matched_as_before = False
        self._searches: list[_Search] = []
        self._earlier_searches: Iterator[_Search] = iter(())
        if earlier and earlier._conditions == self._conditions:
            if earlier.snapshot.wiring is self.snapshot.wiring and earlier._given == self._given:
                self.is_wired_as_before, self._as_before = True, earlier.tasks
                names = self.snapshot.contents.layer_index
                if earlier.snapshot.contents.layer_index is names:  # so no layer has changed its type
                    self._earlier_searches = iter(earlier._searches)
                    # Stored blobs go by the names of layers, and by those of the blobs that layers share.
                    self._is_matched_as_before = (
                        earlier._weights is job.weights and not names.by_param.shared_keys
                    )
            else:
                self._moved = {task.layer: task for task in list(earlier.tasks.values())}
        self._generated_late: set[int] = set()
        self._lock = Lock()
        self.tasks: dict[int, Task] = {}  # by layer index, each after those that it needs
        # For each task, a hash of everything that its tops depend on, but for the values of its inputs.
        self.keys: dict[int, bytes] = {}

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
                search = self._search_for(target)
                self._searches.append(search)
                self._add(search.missing)

    def add_alone(self, index: int, shapes: Mapping[str, Sizes]) -> None:
        """Add a task whose bottoms are these inputs."""
        layer = self.snapshot.layers[index]
        task = Task(
            index, layer, self._inferred(layer, tuple(shapes.values())), [None] * len(layer.tops), True
        )
        self._wire(task, list(shapes))
        task.subject = ("alone", index)
        self._enter(task)

    def resolved(self, task: Task, shapes: tuple[Shape, ...]) -> Task:
        """The task for its real bottom shapes, which can depend on data. Raises ComputeError."""
        if shapes != task.outcome.bottoms:
            outcome = self._inferred(task.layer, shapes)
            task = replace(task, outcome=outcome, weight_sources=None, obstacle=obstacle(task.layer, outcome))
        if task.obstacle:
            raise ComputeError(task.obstacle)
        if task.weight_sources is None:
            self._find_weights(task := replace(task))
            # For `generated_layers`, which may be asked when only the cache has this result.
            if task.generated:
                self._generated_late.add(task.index)
        return task

    def generated_layers(self, index: int) -> list[int]:
        """The layers with generated weights among this one and those that it needs."""
        needed = find_ancestors([index], lambda each: self.tasks[each].parents)
        return sorted(each for each in needed if self.tasks[each].generated or each in self._generated_late)

    def _search_for(self, target: int) -> _Search:
        """Reuse the earlier graph's searches for as long as the targets come in the same order."""
        earlier = next(self._earlier_searches, None)
        if earlier and (earlier.target, earlier.tasks_before) == (target, len(self.tasks)):
            return earlier
        self._earlier_searches = iter(())
        return _Search(target, len(self.tasks), sorted(find_ancestors([target], self._parents_to_add)))

    def _parents_to_add(self, index: int) -> Iterable[int]:
        before = self._as_before.get(index)
        if before and before.layer.type is self._layers[index].type:
            return filterfalse(self.tasks.__contains__, before.parents)
        return filterfalse(self.tasks.__contains__, needed_parents(self.snapshot, index, self._given))

    def _add(self, order: Iterable[int]) -> None:
        outcomes = self.snapshot.outcomes
        for index in order:
            task = self._as_before.get(index)
            if not (
                task
                and task.layer is self._layers[index]
                and task.outcome is outcomes[index]
                and (task.outcome.weights == () or self._has_its_weights(task))
            ):
                task = self._new_task(index)
            self._enter(task)

    def _has_its_weights(self, task: Task) -> bool:
        """Whether an earlier task's weights are right still."""
        if not task.weight_sources:
            return False
        if self._is_matched_as_before and not task.generated:
            return True
        if task.weight_sources is self._resolver.matched(task.index):
            return True
        check_cancelled()
        try:
            return task.weight_sources == self._resolver.sources(task.index, task.outcome)
        except ComputeError:
            return False

    def _new_task(self, index: int) -> Task:
        check_cancelled()
        layer, outcome, given = self._layers[index], self.snapshot.outcomes[index], self._given.get
        assert outcome is not None
        fed = [given((index, slot)) for slot in range(len(layer.tops))]
        task = Task(index, layer, outcome, fed, not (is_fed(layer) or (fed and all(fed))), subject=index)
        if task.runs:
            self._wire(
                task, [port and given(port, port) for port in self.snapshot.wiring.sources[index] or ()]
            )
        return task

    def _enter(self, task: Task) -> None:
        content = task.wired_key
        for parent in task.parents:
            content += self.keys[parent]
            if not (more := self.tasks[parent].inputs) <= task.inputs:
                task = replace(task, inputs=task.inputs | more if task.inputs else more)
        self.keys[task.index] = blake2b(content, digest_size=16).digest()
        self.tasks[task.index] = task

    def _inferred(self, layer: Layer, shapes: tuple[Shape, ...]) -> LayerInference:
        return infer(layer, shapes, self.snapshot.state.phase, lambda first, second: "")

    def _wire(self, task: Task, bottoms: Sequence[str | Port | None]) -> None:
        read = [port for port in bottoms if isinstance(port, tuple)]
        task.bottoms, task.parents = bottoms, [index for index, _ in read]
        task.ports = read + [(task.index, slot) for slot in range(len(task.fed))]
        task.inputs = frozenset([name for name in bottoms if isinstance(name, str)])
        if task.outcome.weights != ():
            task.weight_sources = None
        if earlier_blobs := self._earlier_stored_blobs(task):
            task.weight_sources = earlier_blobs
        elif task.outcome.weights:
            with suppress(ComputeError):  # raised again when the layer runs
                self._find_weights(task)
        before = self._moved.get(task.layer)
        if (
            before
            and before.runs
            and (before.outcome, before.weight_sources) == (task.outcome, task.weight_sources)
            and task.weight_sources is not None
        ):
            task.obstacle, task.own_key = before.obstacle, before.own_key
        else:
            task.obstacle = obstacle(task.layer, task.outcome) or self._contradicted_size(task)
            task.own_key = self._own_key(task)
        slots = [port[1] if isinstance(port, tuple) else port for port in bottoms]
        task.wired_key = task.own_key + ascii(slots).encode()

    def _earlier_stored_blobs(self, task: Task) -> tuple[WeightSource, ...] | None:
        """The blobs that an edited layer had from the weights file, if it still needs the same."""
        before = self._as_before.get(task.index) if self._is_matched_as_before else None
        if not before or before.generated or before.layer.parameter.blobs:
            return None
        return before.weight_sources if before.outcome.weights == task.outcome.weights else None

    def _find_weights(self, task: Task) -> None:
        task.weight_sources = self._resolver.sources(task.index, task.outcome)
        task.generated = FillerSpec in map(type, task.weight_sources)

    def _contradicted_size(self, task: Task) -> str:
        """Why the layer cannot compute the size that the user set for one of its tops; empty if it can."""
        layer, outcome = task.layer, task.outcome
        if not layer.bottoms or self.snapshot.shapes.keys().isdisjoint(layer.tops):
            return ""
        own_tops = self._inferred(layer, outcome.bottoms).tops
        for name, own, given in zip(layer.tops, own_tops, outcome.tops, strict=True):
            if known(own) is not None and own != given:
                return f"its top {name} is {format_shape(own)}, but its size was set to {format_shape(given)}"
        return ""

    def _own_key(self, task: Task) -> bytes:
        layer, outcome = task.layer, task.outcome
        if task.weight_sources is None:
            return uuid4().bytes
        return digest(
            (layer.signature, layer.name, layer.has_bad_values, layer.schema.id, self._conditions),
            [source if isinstance(source, FillerSpec) else source.serial for source in task.weight_sources],
            (outcome.bottoms, outcome.tops),  # the user can set the size of a top
        )


def _identity(job: Job, shapes: Mapping[str, Sizes]) -> object:
    return id(job.snapshot), id(job.weights), job.seed, job.generate_misfits, shapes
