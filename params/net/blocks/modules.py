"""Finds modules: places where the net branches from one blob and joins again."""

from msgspec import Struct

from params.net.blocks.block import BlockKind
from params.net.blocks.steps import Steps

_MAX_DEPTH = 14  # steps; a longer detour, as in a U-Net or a detector, is the plan of the whole net


class Module(Struct, frozen=True, gc=False):
    steps: range
    kind: BlockKind
    has_shortcut: bool  # its input goes straight to its join


def find_modules(steps: Steps) -> list[Module]:
    """The outermost modules, in file order."""
    modules: list[Module] = []
    for join, parents in enumerate(steps.parents):
        if len(parents) > 1 and (module := _module_ending_at(steps, join)):
            while modules and modules[-1].steps.start >= module.steps.start:
                modules.pop()
            if not modules or modules[-1].steps.stop <= module.steps.start:
                modules.append(module)
    return modules


def _module_ending_at(steps: Steps, join: int) -> Module | None:
    """Walk back from a join until its branches meet. Nothing on the way may be read after the join."""
    traits = steps.heads[join].traits
    if traits.is_loss or traits.is_metric:
        return None
    waiting, start = set(steps.parents[join]), join
    while len(waiting) > 1:
        start -= 1
        if (
            start not in waiting
            or not steps.parents[start]
            or steps.last_reader[start] > join
            or steps.depth[join] - steps.depth[start] >= _MAX_DEPTH
        ):
            return None
        waiting.remove(start)
        waiting |= steps.parents[start]
    entry = waiting.pop()
    has_shortcut = entry in steps.parents[join]
    feeds_only_this = (
        entry == start - 1 and steps.last_reader[entry] <= join and len(steps.parents[entry]) == 1
    )
    if "concat_param" not in traits.blocks:
        kind = BlockKind.RESIDUAL
    elif has_shortcut:
        is_dense = len(steps.parents[join]) == 2 and not any(map(steps.has_stride, range(start, join)))
        kind = BlockKind.DENSE if is_dense else BlockKind.BRANCHES
    elif feeds_only_this and _are_projections(steps, range(entry, join)) and join - start == 2:
        kind = BlockKind.FIRE
    else:
        kind = BlockKind.INCEPTION
    if kind is BlockKind.FIRE or (feeds_only_this and steps.only_prepares(entry)):
        start = entry
    return Module(range(start, join + 1), kind, has_shortcut)


def _are_projections(steps: Steps, numbers: range) -> bool:
    return all(steps.heads[step].traits.is_projection for step in numbers)
