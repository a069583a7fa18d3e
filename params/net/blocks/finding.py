"""Puts the steps of a net together into blocks: by wiring, then by name, then by what repeats."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from msgspec import Struct

from params.net.blocks.block import LONG_RUN, Block, BlockKind
from params.net.blocks.modules import find_modules
from params.net.blocks.names import shared_name, span_name, stem
from params.net.blocks.steps import Steps
from params.net.snapshot import Snapshot

_MAX_GROUP_STEPS = 40  # a name that more steps share is that of the net, not of a unit
_MAX_PERIOD = 16
_MIN_RUN_PROJECTIONS = 3
_MODULES = (BlockKind.RESIDUAL, BlockKind.DENSE, BlockKind.INCEPTION, BlockKind.FIRE, BlockKind.BRANCHES)


class _Part(Struct, gc=False):
    """One step, or several that form a block."""

    steps: range
    name: str
    block: Block | None = None
    has_shortcut: bool = False

    @property
    def kind(self) -> BlockKind | None:
        return self.block.kind if self.block else None


def find_blocks(snapshot: Snapshot) -> tuple[Block, ...]:
    """The net's outermost blocks, in file order. Layers between them belong to none."""
    finder = _Finder(Steps(snapshot))
    parts = finder.modules()
    for combine in (finder.named_groups, finder.runs_of_blocks, finder.repeated_patterns, finder.chains):
        parts = list(combine(parts))
    return tuple(part.block for part in parts if part.block)


class _Finder:
    """Each pass takes the parts of the net in file order, and joins some neighbours into one."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._names = [layer.parameter.name or layer.type_name for layer in steps.heads]

    def modules(self) -> list[_Part]:
        parts: list[_Part] = []
        done = 0
        for module in find_modules(self._steps):
            parts += map(self._single, range(done, module.steps.start))
            parts.append(self._unit(module.steps, module.kind, module.has_shortcut))
            done = module.steps.stop
        return [*parts, *map(self._single, range(done, len(self._steps)))]

    def named_groups(self, parts: list[_Part]) -> Iterator[_Part]:
        """Neighbours whose names start alike. They extend a module, but never merge two."""
        for name, alike in groupby(parts, lambda part: "" if self._is_source(part) else stem(part.name)):
            group = list(alike)
            modules = [part for part in group if part.block]
            if not name or len(group) == 1 or len(modules) > 1 or len(_span(group)) > _MAX_GROUP_STEPS:
                yield from group
            else:
                yield self._merged(group)

    def runs_of_blocks(self, parts: list[_Part]) -> Iterator[_Part]:
        run: list[_Part] = []
        for part in parts:
            if run and not self._are_alike(run[-1], part):
                yield from self._stages(run)
                run = []
            run.append(part)
        yield from self._stages(run)

    def repeated_patterns(self, parts: list[_Part]) -> Iterator[_Part]:
        """Stretches in which the same types come again and again, whatever the names."""
        patterns = [self._pattern(part) for part in parts]
        start = 0
        while start < len(parts):
            period, count = _longest_repeat(patterns, start)
            stop = start + period * count
            if count > 1 and self._is_worth_a_run(_span(parts[start:stop])):
                yield from self._stages(
                    [self._merged(parts[first : first + period]) for first in range(start, stop, period)]
                )
            else:
                yield from parts[start:stop]
            start = stop

    def chains(self, parts: list[_Part]) -> Iterator[_Part]:
        """What is left between modules and runs, where each part reads from the ones before it."""
        if not any(part.kind is BlockKind.RUN or part.kind in _MODULES for part in parts):
            yield from parts
            return
        chain: list[_Part] = []
        for part in parts:
            is_loose = part.kind in (None, BlockKind.GROUP) and not self._is_source(part)
            parents = self._steps.parents[part.steps.start]
            if chain and not (is_loose and max(parents, default=-1) >= chain[0].steps.start):
                yield from self._chain(chain)
                chain = []
            if is_loose:
                chain.append(part)
            else:
                yield part
        yield from self._chain(chain)

    def _chain(self, parts: list[_Part]) -> list[_Part]:
        return parts if len(parts) < 2 else [self._parent(parts, BlockKind.CHAIN, parts)]

    def _stages(self, run: list[_Part]) -> Iterator[_Part]:
        """Like parts as runs. A new one starts where the size changes, unless it does so every time."""
        if len(run) < 2:
            yield from run
            return
        has_shortcuts = any(part.has_shortcut for part in run)
        changes = [
            (has_shortcuts and not part.has_shortcut) or any(map(self._steps.has_stride, part.steps))
            for part in run
        ]
        around = [True, *changes, True]
        starts = [n for n in range(1, len(run)) if changes[n] and not (around[n] and around[n + 2])]
        for start, stop in pairwise([0, *starts, len(run)]):
            yield self._run(run[start:stop])

    def _run(self, units: list[_Part]) -> _Part:
        """A long run is made of shorter ones, so that opening it does not show hundreds of nodes."""
        if len(units) == 1:
            return units[0]
        parts = units
        if len(units) > LONG_RUN:
            parts = [self._run(units[start : start + LONG_RUN]) for start in range(0, len(units), LONG_RUN)]
        return self._parent(parts, BlockKind.RUN, units)

    def _are_alike(self, one: _Part, other: _Part) -> bool:
        if one.block is None or other.block is None:
            return False
        if one.kind in _MODULES and other.kind in _MODULES:
            return one.kind is other.kind
        return self._main_types(one) == self._main_types(other)

    def _main_types(self, part: _Part) -> tuple[str, ...]:
        """The types that tell what a block does, with or without a shortcut around it."""
        steps = self._steps
        return tuple(
            steps.heads[step].type_name
            for step in part.steps
            if len(steps.parents[step]) < 2 and not steps.only_prepares(step)
        )

    def _pattern(self, part: _Part) -> object:
        """Equal for parts that can be repeats of each other."""
        if part.kind is BlockKind.RUN or self._is_source(part):
            return part.steps
        steps = self._steps
        return [(steps.heads[step].type_name, step - 1 in steps.parents[step]) for step in part.steps]

    def _is_source(self, part: _Part) -> bool:
        return not self._steps.heads[part.steps.start].parameter.bottom

    def _is_worth_a_run(self, steps: range) -> bool:
        """A short repeat is chance, unless it has several learned layers."""
        learned = sum(self._steps.heads[step].traits.is_projection for step in steps)
        return learned >= _MIN_RUN_PROJECTIONS or len(steps) > _MAX_PERIOD

    def _layers(self, steps: range) -> range:
        return range(self._steps.first[steps.start], self._steps.last[steps[-1]] + 1)

    def _single(self, step: int) -> _Part:
        return _Part(range(step, step + 1), self._names[step])

    def _merged(self, parts: list[_Part]) -> _Part:
        """Neighbours as one unit with no blocks inside. It takes the kind of its module, if it has one."""
        if len(parts) == 1:
            return parts[0]
        for part in parts:
            if part.block and part.kind in _MODULES:
                return self._unit(_span(parts), part.block.kind, part.has_shortcut)
        return self._unit(_span(parts), BlockKind.GROUP, False)

    def _unit(self, steps: range, kind: BlockKind, has_shortcut: bool) -> _Part:
        names = self._names[steps.start : steps.stop]
        name = shared_name(names) or (names[0] if kind is BlockKind.GROUP else names[-1])
        return _Part(steps, name, Block(name, kind, self._layers(steps), self._output(steps)), has_shortcut)

    def _parent(self, parts: list[_Part], kind: BlockKind, units: list[_Part]) -> _Part:
        """A block of `parts`, named after the first and last of the `units` that they consist of."""
        repeats = len(units) if kind is BlockKind.RUN else 1
        first, last = (part.name.partition("/")[0] for part in (units[0], units[-1]))
        name, steps = span_name(first, last), _span(parts)
        children = tuple(part.block for part in parts if part.block)
        return _Part(
            steps, name, Block(name, kind, self._layers(steps), self._output(steps), repeats, children)
        )

    def _output(self, steps: range) -> int:
        """The last layer that computes on values, unlike one that makes prior boxes or measures accuracy."""
        heads = self._steps.heads
        computing = (
            step
            for step in reversed(steps)
            if self._steps.parents[step] and heads[step].tops and not heads[step].traits.is_metric
        )
        return self._steps.last[next(computing, steps[-1])]


def _span(parts: Sequence[_Part]) -> range:
    return range(parts[0].steps.start, parts[-1].steps.stop)


def _longest_repeat(patterns: list[object], start: int) -> tuple[int, int]:
    """The period and count of the repeat that covers most from `start` on; 1 and 1 if there is none."""
    best = 1, 1
    for period in range(1, min(_MAX_PERIOD, (len(patterns) - start) // 2) + 1):
        if patterns[start] != patterns[start + period]:
            continue
        unit, count = patterns[start : start + period], 1
        while patterns[start + count * period : start + (count + 1) * period] == unit:
            count += 1
        if count > 1 and period * count > best[0] * best[1]:
            best = period, count
    return best
