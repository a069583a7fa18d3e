"""Small chains that run again and again, joined into one call. Python takes longer than their kernels."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct

from compute.arrays import Array
from compute.engine.cache import Cache
from compute.engine.chains import Chain
from compute.engine.steps import Computed
from compute.engine.tasks import Task
from compute.kernels.operations import Recording
from params.net.shapes import count
from params.net.wiring import Port

JOINING_RUN = 3  # recording costs about as much as two runs save
# Copying more in or out would cost what a replay saves, and the blobs inside would be slow to compute again.
_MOST_VALUES = 2**16
_MOST_WEIGHTS = 2**19
_MOST_MEMBERS = 64


def is_small(task: Task) -> bool:
    """Whether a task has one top, and so little work that it may be part of a replay."""
    outcome = task.outcome
    return (
        len(outcome.tops) == 1
        and all(0 < (count(shape) or 0) <= _MOST_VALUES for shape in (*outcome.tops, *outcome.bottoms))
        and sum(count(shape) or 0 for shape in outcome.weights or ()) <= _MOST_WEIGHTS
    )


def joinable_groups(chains: Sequence[Chain], readers: Mapping[int, Sequence[Port]]) -> Iterator[list[Chain]]:
    """The chains in groups, from the last to the first. Only the end of a group is read from outside it."""
    group: list[Chain] = []
    inside: set[int] = set()
    for chain in reversed(chains):
        joins = (
            0 < len(group) < _MOST_MEMBERS
            and _is_due(chain)
            and _is_due(group[0])
            and all(reader in inside for reader, _ in readers[chain.tasks[-1].index])
        )
        if group and not joins:
            yield group[::-1]
            group, inside = [], set()
        group.append(chain)
        inside.update([task.index for task in chain.tasks])
    yield group[::-1]


def _is_due(chain: Chain) -> bool:
    return chain.runs >= JOINING_RUN


def joined(members: Sequence[Chain], recorder: Callable[[], Recording], cache: Cache) -> Chain:
    tasks = [task for member in members for task in member.tasks]
    inner = {(task.index, 0) for task in tasks}
    operands = {port: shape for member in members for port, shape in member.operands if port not in inner}
    read = [port for port in operands if isinstance(port, tuple)]
    for member in members:
        member.runs = 0  # so that an edit among them is not followed by a recording at once
    replay = _Replay(members, list(operands), recorder, cache)
    return Chain(
        tasks, [index for index, _ in read], [*read, (tasks[-1].index, 0)],
        replay.compute, list(operands.items()), members=members,
    )  # fmt: skip


class _Recorded(Struct, frozen=True, gc=False):
    recording: Recording
    operands: Sequence[Array]
    top: Array


class _Replay:
    """Its recording has tensors of its own, which each run overwrites. So values are copied in and out."""

    def __init__(
        self,
        members: Sequence[Chain],
        ports: Sequence[str | Port | None],
        recorder: Callable[[], Recording],
        cache: Cache,
    ) -> None:
        self._members, self._ports, self._recorder, self._cache = members, ports, recorder, cache
        self._key = object()

    def compute(self, operands: Sequence[Array]) -> Computed | None:
        recorded: _Recorded | None = self._cache.get(self._key)
        if recorded is None:
            if (recorded := self._record(operands)) is None:
                return None
        else:
            for slot, held in enumerate(recorded.operands):
                held[...] = operands[slot]
            if not recorded.recording.replay():
                return None
        top = recorded.top.copy()
        return Computed((top,), None, top.nbytes)

    def _record(self, operands: Sequence[Array]) -> _Recorded | None:
        """Run the members. The recording is kept if kernels did all their work."""
        recording, copies, is_whole = self._recorder(), [operand.copy() for operand in operands], True
        tensors = dict(zip(self._ports, copies, strict=True))
        with recording:
            for member in self._members:
                bottoms = [tensors[port] for port, _ in member.operands]
                if member.compute is None or (computed := member.compute(bottoms)) is None:
                    return None
                top = tensors[member.tasks[-1].index, 0] = computed.tops[0]
                is_whole &= recording.has_just_filled(top) or np.may_share_memory(top, bottoms[0])
        recorded = _Recorded(recording, copies, top)
        if is_whole and recording.finish():
            subject = "replay", self._members[-1].tasks[-1].index
            self._cache.put(self._key, recorded, recording.size, subject, 1)
        return recorded
