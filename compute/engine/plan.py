"""All that is worked out once for a net and used for each run, and as far as possible after an edit."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from compute.arrays import Sizes
from compute.engine.chains import Chain, Link, SinglePass
from compute.engine.replays import JOINING_RUN, is_small, joinable_groups, joined
from compute.engine.steps import Step
from compute.engine.tasks import Task, TaskGraph
from compute.engine.tensor_store import TensorStore
from compute.forward_context import REPLAYABLE
from compute.fusion import STAGE_RULES, Stage
from compute.job import Job
from compute.kernels.operations import Windows
from params.net.costs import BYTES_PER_VALUE
from params.net.shapes import count
from params.net.wiring import Port

_Part = TypeVar("_Part")
# Chains in order, each with the tops that nothing reads after it.
Schedule = Sequence[tuple[Chain, Iterable[Port]]]


class Plan:
    """A job's graph of tasks, with their steps and chains. Each is made when it is first needed."""

    def __init__(
        self, job: Job, shapes: Mapping[str, Sizes], store: TensorStore, earlier: "Plan | None" = None
    ) -> None:
        self.graph: TaskGraph = TaskGraph(job, shapes, earlier.graph if earlier else None)
        self.store = store
        self.full_runs: dict[tuple[int, frozenset[str]], Schedule] = {}  # by target and new inputs
        self._ending_at: dict[int, Chain] = {}
        self._parts: dict[Hashable, Any] = {}  # by keys that an edit elsewhere in the net leaves alone
        self._earlier_parts: dict[Hashable, Any] = earlier._parts if earlier else {}
        self._earlier_chains: dict[int, Chain] = {}
        if earlier and self.graph.is_wired_as_before:
            self._earlier_chains = earlier._ending_at

    def step(self, task: Task) -> Step:
        """For a task that the graph has resolved. Raises ComputeError."""
        if task is not self.graph.tasks[task.index]:  # its shapes depend on data
            return Step(task, self.graph, self.store)
        key = task.layer, task.own_key
        return self._parts.get(key) or self._part(key, Step, task, self.graph, self.store)

    def exact_pass(self, task: Task) -> SinglePass | None:
        """For a convolution by itself, a quicker way than its forward function to the very same numbers."""
        key = "exact", task.own_key
        if task is not self.graph.tasks[task.index] or not task.weight_sources:
            return None
        return self._parts.get(key) or self._part(key, self._new_exact_pass, task)

    def _new_exact_pass(self, task: Task) -> SinglePass | None:
        link = self._link(task)
        return SinglePass([link], task, self.store, approximate=False) if link and link.windows else None

    def chain_ending_at(self, index: int) -> Chain:
        """The longest there is."""
        if (chain := self._ending_at.get(index)) is None:
            chain = self._ending_at[index] = self._earlier_chain(index) or self._new_chain(
                self.graph.tasks[index]
            )
        return chain

    def _earlier_chain(self, index: int) -> Chain | None:
        """The chain from before an edit, if its tasks are unchanged."""
        if (chain := self._earlier_chains.pop(index, None)) is None:
            return None
        current = self.graph.tasks.get
        for task in chain.tasks:
            if task is not current(task.index):
                self._earlier_chains.update({member.tasks[-1].index: member for member in chain.members})
                return self._earlier_chain(index)
        return chain

    def with_replays(self, chains: Sequence[Chain]) -> Sequence[Chain]:
        """Count a run of these chains, which are in order, and join the small ones that have often run."""
        is_time = False
        for chain in chains:
            if chain.is_replayable:
                chain.runs += 1
                is_time |= chain.runs == JOINING_RUN
        if not (is_time and (recorder := self.store.device.kernels.recorder)):
            return chains
        result = []
        for group in joinable_groups(chains, self.graph.snapshot.wiring.readers):
            chain = joined(group, recorder, self.store.cache) if len(group) > 1 else group[0]
            if chain.members:
                self._ending_at[chain.tasks[-1].index] = chain
            result.append(chain)
        return result[::-1]

    def _new_chain(self, task: Task) -> Chain:
        members = [(task, link)] if (link := self._link(task)) else []
        while members and (member := self._member_before(*members[-1])):
            members.append(member)
        if members:
            return self._chain(members[::-1])
        if not self._is_ready(task):
            return Chain.alone(task)
        operands = list(zip(task.bottoms, task.outcome.bottoms, strict=True))
        is_replayable = task.layer.type_name in REPLAYABLE and is_small(task)
        return Chain([task], task.parents, task.ports, self.step(task).compute, operands, is_replayable)

    def _is_ready(self, task: Task) -> bool:
        """Whether its step can be made now. If not, it says what is wrong when its turn comes."""
        if task.obstacle or task.weight_sources is None or not task.runs or None in task.outcome.bottoms:
            return False
        sizes = map(count, (*task.outcome.tops, *(task.outcome.weights or ())))
        return all((size or 0) * BYTES_PER_VALUE <= self.store.largest for size in sizes)

    def rest_of(self, chain: Chain, position: int) -> Chain:
        """The chain of the tasks after one."""
        tasks = chain.tasks[position + 1 :]
        return self._chain([(task, link) for task in tasks if (link := self._link(task))])

    def _part(self, key: Hashable, make: Callable[..., _Part], *arguments: Any) -> _Part:
        if key not in self._parts:
            self._parts[key] = self._earlier_parts[key] if key in self._earlier_parts else make(*arguments)
        part: _Part = self._parts[key]
        return part

    def _chain(self, members: Sequence[tuple[Task, Link]]) -> Chain:
        tasks, links = zip(*members, strict=True)
        inside = [task.index for task in tasks]
        ports = [port for task in tasks for port in task.ports if port[0] not in inside]
        operands = [(tasks[0], 0)]
        for position, (task, link) in enumerate(members):
            if link.stage is Stage.ADD:
                operands.append((task, 0 if position and task.bottoms[1] == (inside[position - 1], 0) else 1))
        key = "pass", *[task.own_key for task in tasks]
        return Chain(
            tasks,
            [index for index, _ in ports],
            [*ports, (inside[-1], 0)],
            self._part(key, SinglePass, links, tasks[0], self.store).compute,
            [(task.bottoms[slot], task.outcome.bottoms[slot]) for task, slot in operands],
            is_small(tasks[0]),  # the others have tops of the same size
        )

    def _member_before(self, task: Task, link: Link) -> tuple[Task, Link] | None:
        if link.stage is Stage.CONVOLVE:
            return None
        readers = self.graph.snapshot.wiring.readers
        for index in reversed(task.parents):
            parent = self.graph.tasks[index]
            before = self._link(parent) if len(readers[index]) == 1 else None
            if before and (before.stage < link.stage or before.stage is link.stage is Stage.AFFINE):
                return parent, before
        return None

    def _link(self, task: Task) -> Link | None:
        if task.layer.type_name not in STAGE_RULES or any(task.fed) or not self._is_ready(task):
            return None
        return self._part(("link", task.own_key), self._new_link, task)

    def _new_link(self, task: Task) -> Link | None:
        outcome, rule = task.outcome, STAGE_RULES[task.layer.type_name]
        shapes = (*outcome.tops, *outcome.bottoms)
        if len(outcome.tops) != 1 or not all(map(count, shapes)) or len(shapes[0] or ()) < 2:
            return None
        step = self.step(task)
        stage = rule(step.context)
        if stage is None or len(outcome.bottoms) != (2 if stage is Stage.ADD else 1):
            return None
        if isinstance(stage, Windows):
            return Link(step, Stage.CONVOLVE, stage)
        return Link(step, stage) if len(set(shapes)) == 1 else None
