"""A unit of a net, and the outline that the units form."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum

from msgspec import Struct

from params.net.costs import Costs, totals
from params.net.frozen import is_frozen
from params.net.snapshot import Snapshot
from params.wording import counted

LONG_RUN = 50  # repeats; a run of more is divided into runs of this many


class BlockKind(Enum):
    RESIDUAL = "residual block"
    DENSE = "dense layer"
    INCEPTION = "inception module"
    FIRE = "fire module"
    BRANCHES = "branching"  # any other place where the net parts and joins again
    GROUP = "group"  # layers that their names, or the repeating of their types, put together
    CHAIN = "chain"  # what lies between other blocks, such as the stem of a net
    RUN = "run"  # like blocks or layers, one after another


class Block(Struct, frozen=True, gc=False):
    """Consecutive layers of a file that form one unit.

    A layer reads only from earlier ones, so folding consecutive layers into one node never makes a cycle.
    """

    name: str
    kind: BlockKind
    layers: range  # their indices; it includes any that the phase leaves out
    output: int  # the layer whose first top is the block's result
    repeats: int = 1
    children: tuple[Block, ...] = ()

    @property
    def title(self) -> str:
        return self.name if self.repeats == 1 else f"{self.name} ×{self.repeats}"

    @property
    def description(self) -> str:
        """What it is, as in `8 residual blocks`."""
        if self.kind is not BlockKind.RUN:
            return str(self.kind.value)
        kinds = {inner.kind for inner, _ in walk(self.children)} - {BlockKind.RUN}
        if len(kinds) == 1 and BlockKind.GROUP not in kinds:
            return counted(self.repeats, kinds.pop().value)
        return counted(self.repeats, "repeat")

    def layer_count(self, snapshot: Snapshot) -> int:
        """How many of its layers are in the net."""
        active = snapshot.wiring.active
        return bisect_left(active, self.layers.stop) - bisect_left(active, self.layers.start)

    def is_frozen(self, snapshot: Snapshot) -> bool:
        """Whether it has learned layers, and training changes none of them."""
        states = (
            is_frozen(snapshot, index) for index in self.layers if snapshot.layers[index].traits.has_weights
        )
        return next(states, False) and all(states)

    def costs(self, by_layer: Mapping[int, Costs]) -> Costs:
        """The totals of its layers' costs."""
        return totals({index: by_layer[index] for index in self.layers if index in by_layer})

    def __repr__(self) -> str:
        return f"<Block {self.title}: {self.description}, layers {self.layers[0]} to {self.layers[-1]}>"


def walk(
    blocks: Iterable[Block], is_open: Callable[[Block], bool] = lambda block: True, depth: int = 0
) -> Iterator[tuple[Block, int]]:
    """The blocks and those inside the open ones, in file order, each with how many enclose it."""
    for block in blocks:
        yield block, depth
        if block.children and is_open(block):
            yield from walk(block.children, is_open, depth + 1)


class OutlineEntry(Struct, frozen=True, gc=False):
    block: Block
    depth: int  # how many blocks enclose it
    is_open: bool


def outline_of(blocks: Iterable[Block], is_open: Callable[[Block], bool]) -> list[OutlineEntry]:
    """The blocks that no folded one hides, in file order."""
    return [OutlineEntry(block, depth, is_open(block)) for block, depth in walk(blocks, is_open)]


def enclosing(blocks: Sequence[Block], layer: int) -> list[Block]:
    """The blocks that hold a layer, from the outermost."""
    holder = next((block for block in blocks if layer in block.layers), None)
    return [holder, *enclosing(holder.children, layer)] if holder else []
