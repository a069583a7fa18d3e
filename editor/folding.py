"""Which blocks of a session's net are folded. The graph, the Layers list and the Summary all show this."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import takewhile

from PySide6.QtCore import QObject, QTimer, Signal

from editor.session import Selection, Session
from params.net.blocks.block import LONG_RUN, Block, BlockKind, OutlineEntry, enclosing, outline_of, walk
from params.net.blocks.finding import find_blocks
from params.net.costs import Costs, layer_costs
from params.net.layer_index import changed_indices, differing_span
from params.net.snapshot import Snapshot

LARGE_NET = 50  # layers; a net with more opens folded
HUGE_NET = 1500  # layers; in a net with more, blocks and their costs are brought up to date when edits pause
_PAUSE_MS = 300


class Folding(QObject):
    """The blocks of a session's net, and which are open. It is no part of the file or of the undo history.

    A selected layer is never hidden, unless its whole block is selected. Everything is worked out when it is
    asked for, so it costs nothing while no pane shows it. Panes ask again on the session's `changed` and
    `selection_changed`, and on this object's `changed`.
    """

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._catch_up)
        self._reset()
        session.loaded.connect(self._reset)

    @classmethod
    def of(cls, session: Session) -> Folding:
        """The one that all panes of a session share."""
        return session.findChild(cls) or cls(session)

    def _reset(self) -> None:
        self._snapshot = self._session.snapshot  # what the blocks are numbered for
        self._selection: Selection = ()  # what has been brought into sight
        self._shows_blocks = len(self._snapshot.wiring.active) > LARGE_NET
        self._blocks: tuple[Block, ...] | None = None
        self._are_blocks_outdated = False
        self._opens_by_default = False
        # By the names at a block's ends, which outlast edits, and come back with an undo.
        self._is_open: dict[Hashable, bool] = {}
        self._outline: list[OutlineEntry] | None = None
        self._layer_costs: Mapping[int, Costs] | None = None
        self._block_costs: dict[Hashable, Costs] = {}  # in a huge net, those of the last pause

    @property
    def shows_blocks(self) -> bool:
        return self._shows_blocks

    @property
    def blocks(self) -> tuple[Block, ...]:
        """The outermost blocks; none while blocks are not shown."""
        self._follow_session()
        return self._blocks or ()

    @property
    def outline(self) -> list[OutlineEntry]:
        """The blocks that no folded one hides. It is the same list until any changes."""
        blocks = self.blocks
        if self._outline is None:
            self._outline = outline_of(blocks, self.is_open)
        return self._outline

    @property
    def folded(self) -> list[Block]:
        """The blocks that show as one node or row, in file order."""
        return [entry.block for entry in self.outline if not entry.is_open]

    def is_open(self, block: Block) -> bool:
        for key in self._keys(block) if self._is_open else ():
            if key in self._is_open:
                return self._is_open[key]
        return self._opens_by_default

    def folded_around(self, layer: int) -> Block | None:
        """The outermost folded block that holds a layer."""
        return next((block for block in enclosing(self.blocks, layer) if not self.is_open(block)), None)

    @property
    def selected_block(self) -> Block | None:
        """The block whose layers are exactly the selected ones."""
        selection = self._session.selection
        if len(selection) < 2:
            return None
        layers = range(min(selection), max(selection) + 1)
        if len(layers) != len(selection):
            return None
        return next((block for block in enclosing(self.blocks, layers[0]) if block.layers == layers), None)

    def costs(self, block: Block) -> Costs | None:
        """A block's totals. During a drag or in a huge net they lag behind, and may be None at first."""
        self._follow_session()
        key = block.kind, block.layers
        is_hurried = self._session.pending_edits or len(self._snapshot.layers) > HUGE_NET
        if self._layer_costs is None and is_hurried:
            if not self._timer.isActive():
                self._timer.start()
            return self._block_costs.get(key)
        by_layer = self.layer_costs
        if key not in self._block_costs:
            self._block_costs[key] = block.costs(by_layer)
        return self._block_costs[key]

    @property
    def layer_costs(self) -> Mapping[int, Costs]:
        self._follow_session()
        if self._layer_costs is None:
            self._layer_costs = layer_costs(self._snapshot)
            self._block_costs = {}
        return self._layer_costs

    def show_blocks(self, shown: bool) -> None:
        self._shows_blocks, self._blocks, self._outline, self._selection = shown, None, None, ()
        self.changed.emit()

    def set_open(self, block: Block, is_open: bool) -> None:
        self._follow_session()
        self._remember(block, is_open)
        self._announce()

    def set_all_open(self, is_open: bool) -> None:
        self._follow_session()
        self._shows_blocks = self._shows_blocks or not is_open
        self._opens_by_default, self._is_open, self._outline = is_open, {}, None
        self._selection = self._session.selection
        self._announce()

    @property
    def can_open(self) -> bool:
        """Whether the current layer stands for a folded block."""
        current = self._session.current
        return current is not None and self.folded_around(current) is not None

    def open_current(self) -> None:
        """Open the selected block, and select what comes first in it."""
        current = self._session.current
        if current is not None and (block := self.folded_around(current)):
            self.set_open(block, True)
            first = next(layer for layer in block.layers if self._snapshot.outcomes[layer])
            inner = self.folded_around(first)
            self._session.select(block_selection(inner) if inner else (first,))

    def fold_current(self) -> None:
        """Fold the innermost open block around the current layer, and select it whole."""
        if (current := self._session.current) is None:
            return
        if not self._shows_blocks:
            self._opens_by_default = True
            self.show_blocks(True)
        if around := list(takewhile(self.is_open, enclosing(self.blocks, current))):
            self._remember(around[-1], False)
            self._session.select(block_selection(around[-1]))
            self.changed.emit()
        else:
            self._session.status_message.emit("No open block holds this layer.")

    def _announce(self) -> None:
        """Deselect what has just been hidden, so that no command acts on it, and tell the panes."""
        selected = set(self._session.selection)
        for block in self.folded if selected else ():
            if not selected.issuperset(block.layers):
                selected.difference_update(block.layers)
        self._session.select(layer for layer in self._session.selection if layer in selected)
        self.changed.emit()

    def _keys(self, block: Block) -> Iterator[Hashable]:
        # A block shares its ends with those inside it, so the level tells them apart.
        level = block.kind in (BlockKind.RUN, BlockKind.CHAIN), block.repeats > LONG_RUN
        for end in (block.layers[0], block.layers[-1]):
            parameter = self._snapshot.layers[end].parameter
            yield level, parameter.name or parameter.top

    def _remember(self, block: Block, is_open: bool) -> None:
        self._is_open.update(dict.fromkeys(self._keys(block), is_open))
        self._outline = None

    def _follow_session(self) -> None:
        session = self._session
        if session.snapshot is not self._snapshot:
            self._follow_edit(session.snapshot)
        if self._blocks is None and self._shows_blocks:
            self._blocks, self._outline = find_blocks(self._snapshot), None
        if session.selection != self._selection:
            self._selection = session.selection
            self._reveal(self._blocks or (), set(session.selection))

    def _follow_edit(self, new: Snapshot) -> None:
        old, self._layer_costs = self._snapshot, None
        if self._timer.isActive():
            self._timer.start()
        if not old.layers and len(new.wiring.active) > LARGE_NET:  # recovered, or pasted whole
            self._reset()
        elif self._blocks is None or _has_same_blocks(old, new):
            self._snapshot = new
        elif len(new.layers) > HUGE_NET and new.state == old.state:
            span = differing_span(old.layers, new.layers)
            self._replace_blocks(new, tuple(_moved(self._blocks, span, new)))
            self._are_blocks_outdated = True
            self._timer.start()
        else:
            self._replace_blocks(new, find_blocks(new))

    def _catch_up(self) -> None:
        """Find the blocks, or else their costs. Both at once would hold up a key for too long."""
        self._follow_session()
        if self._are_blocks_outdated and self._blocks is not None:
            self._replace_blocks(self._snapshot, find_blocks(self._snapshot))
            self._timer.start()
        else:
            self._layer_costs, self._block_costs = layer_costs(self._snapshot), {}
        self._are_blocks_outdated = False
        self.changed.emit()

    def _replace_blocks(self, snapshot: Snapshot, blocks: tuple[Block, ...]) -> None:
        """Take other blocks. One that is new is open if its layers were in sight, so nothing vanishes."""
        old, old_blocks = self._snapshot, self._blocks or ()
        outline = self._outline or outline_of(old_blocks, self.is_open)
        notable = [entry for entry in outline if not (entry.is_open and self._opens_by_default)]
        is_unchanged = blocks == old_blocks and len(old.layers) == len(snapshot.layers)
        if is_unchanged:
            self._snapshot = snapshot  # first, since an end may have been renamed
        for entry in notable:
            self._is_open.update(dict.fromkeys(self._keys(entry.block), entry.is_open))
        if is_unchanged:
            return
        hidden = set[int]().union(*(entry.block.layers for entry in outline if not entry.is_open))
        self._snapshot, self._blocks, self._outline, self._selection = snapshot, blocks, None, ()
        if self._opens_by_default:
            return
        by_name, selected = old.contents.layer_index.by_name, set(self._session.selection)
        for block, _ in walk(blocks, self.is_open):
            is_new = not any(key in self._is_open for key in self._keys(block))
            if is_new and not selected.issuperset(block.layers):
                names = (snapshot.layers[end].name for end in (block.layers[0], block.layers[-1]))
                if any(index not in hidden for name in names for index in by_name.get(name, ())[:1]):
                    self._remember(block, True)

    def _reveal(self, blocks: Iterable[Block], selected: set[int]) -> None:
        """Open each block of which only a part is selected."""
        for block in blocks if selected else ():
            if not (selected.isdisjoint(block.layers) or selected.issuperset(block.layers)):
                if not self.is_open(block):
                    self._remember(block, True)
                self._reveal(block.children, selected)


def block_selection(block: Block) -> Selection:
    """A whole block as a selection. Its output comes last, so that the preview shows that."""
    return (*(layer for layer in block.layers if layer != block.output), block.output)


def _has_same_blocks(old: Snapshot, new: Snapshot) -> bool:
    """Whether only values differ. They never move the picture, though a stride tells where a run starts."""
    return old.wiring is new.wiring and all(
        old.layers[index].name == new.layers[index].name and old.layers[index].type is new.layers[index].type
        for index in changed_indices(old.layers, new.layers) or ()
    )


def _moved(blocks: Iterable[Block], span: tuple[int, int, int], new: Snapshot) -> Iterator[Block]:
    """The blocks after an edit of the layers in a `differing_span`. One whose output is gone dissolves."""
    place, old_end, new_end = span
    growth = new_end - old_end

    def boundary(index: int) -> int:
        return index if index <= place else max(index + growth, place)

    for block in blocks:
        if block.layers.stop <= place:
            yield block
        elif block.layers.start >= old_end:
            yield _shifted(block, growth)
        else:
            starts_later = block.layers.start == place and growth > 0
            start = place + growth if starts_later else boundary(block.layers.start)
            layers = range(start, boundary(block.layers.stop))
            output = boundary(block.output + 1) - 1
            children = tuple(_moved(block.children, span, new))
            if output in layers and new.wiring.sources[output] is not None:
                yield Block(block.name, block.kind, layers, output, block.repeats, children)
            else:
                yield from children


def _shifted(block: Block, by: int) -> Block:
    layers = range(block.layers.start + by, block.layers.stop + by)
    children = tuple([_shifted(child, by) for child in block.children]) if block.children else ()
    return Block(block.name, block.kind, layers, block.output + by, block.repeats, children)
