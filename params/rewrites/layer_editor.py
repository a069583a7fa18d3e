"""Collects insertions, removals, moves and field changes of layers, and turns them into text edits."""

import re
from collections.abc import Iterable, Iterator, Sequence

from params.net.change import Rewrite
from params.net.snapshot import Snapshot
from params.syntax.edits import TextEdit, in_order
from params.syntax.nodes import Node
from params.syntax.patch import EditError, Patch
from params.syntax.placement import extent
from params.syntax.style import NewEntry, Style, indent_before, style_near

_BLANK_LINE = re.compile(r"[ \t]*(?:\r\n|\r|\n)")
_ENDS_WITH_BLANK_LINE = re.compile(r"(?:\n|\r(?!\n))[ \t]*(?:\r\n|\r|\n)\Z")
START = -1  # the place before the first layer


class LayerEditor:
    """Collects changes to a net's layers, all addressed as in the snapshot, and turns them into edits."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._patches: dict[int, Patch] = {}
        self._removed: dict[int, bool] = {}  # by layer: whether its comments are removed too
        # By the layer that they follow: text, a new entry, or the index of a layer that moves there.
        self._inserted: dict[int, list[str | NewEntry | int]] = {}

    def patch(self, index: int) -> Patch:
        if index not in self._patches:
            self._patches[index] = Patch(self.snapshot.node(index))
        return self._patches[index]

    def remove(self, index: int, *, with_comments: bool = True) -> None:
        self._block_of(index)
        self._removed[index] = with_comments

    def insert(self, after: int, layer: str | NewEntry) -> None:
        """Add one layer, as a new entry or as text with its comments."""
        self._inserted.setdefault(after, []).append(layer)

    def move(self, index: int, after: int) -> None:
        self.remove(index)
        self._inserted.setdefault(after, []).append(index)

    def text_of(self, index: int) -> str:
        """A layer as changed so far, with its comments and without a last line end."""
        node, text = self._block_of(index), self.snapshot.text
        start, end = extent(node, with_comments=True)
        body = self._patches[index].text if index in self._patches else node.text
        return (text[start : node.start] + body + text[node.end : end]).rstrip("\r\n")

    def finish(self, title: str, select: Iterable[int] | None = None, notes: Sequence[str] = ()) -> Rewrite:
        """The collected changes as a rewrite, which selects the layers in `select` or else the new ones."""
        selection = self._new_indices(None if select is None else set(select))
        return Rewrite(title, self.edits(), tuple(sorted(selection)), tuple(notes))

    def _new_indices(self, old_indices: set[int] | None) -> Iterator[int]:
        """Where these layers are after the changes or, for None, where the new layers are."""
        wanted = old_indices or set()
        shift = 0  # the layers added so far, less those removed
        for index in sorted({*wanted, *self._removed, *self._inserted}):
            if index in self._removed:
                shift -= 1
            elif index in wanted:
                yield index + shift
            for added in self._inserted.get(index, ()):
                shift += 1
                is_wanted = added in wanted if isinstance(added, int) else old_indices is None
                if is_wanted:
                    yield index + shift

    def edits(self) -> list[TextEdit]:
        edits = [
            edit
            for index, patch in self._patches.items()
            if index not in self._removed
            for edit in patch.edits()
        ]
        edits += (self._insertion(after, layers) for after, layers in self._inserted.items())
        edits += (self._removal(index, with_comments) for index, with_comments in self._removed.items())
        return in_order(edits)

    def _block_of(self, index: int) -> Node:
        node = self.snapshot.node(index)
        if node.parent is None:
            raise EditError("This input is declared by top-level fields. Upgrade the net to make it a layer.")
        if node.in_list:
            raise EditError("Layers that are written as one list cannot be moved or removed one by one.")
        return node

    def _removal(self, index: int, with_comments: bool) -> TextEdit:
        text = self.snapshot.text
        start, end = extent(self.snapshot.node(index), with_comments)
        # Of the blank lines around a block, one stays.
        if (
            index not in self._inserted
            and self._follows_blank_line(start)
            and (blank := _BLANK_LINE.match(text, end))
        ):
            end = blank.end()
        return TextEdit(start, end)

    def _follows_blank_line(self, line_start: int) -> bool:
        return (
            _ENDS_WITH_BLANK_LINE.search(self.snapshot.text[max(line_start - 80, 0) : line_start]) is not None
        )

    def _insertion(self, after: int, layers: list[str | NewEntry | int]) -> TextEdit:
        snapshot, text = self.snapshot, self.snapshot.text
        blocks = [
            index
            for index in (after, after + 1)
            if 0 <= index < len(snapshot.layers) and snapshot.layers[index].entry
        ]
        follows_layer = bool(blocks) and blocks[0] == after
        at, margin, spaced = len(text), "", False
        if blocks:
            node = snapshot.node(blocks[0])
            node = node.parent if node.in_list and node.parent else node
            start, end = extent(node, with_comments=True)
            at = end if follows_layer else start
            margin = indent_before(text, node.start) or ""
            spaced = self._follows_blank_line(start)
        style = style_near(snapshot.document, at)
        newline = style.newline
        gap = newline if spaced else ""
        body = (newline + gap).join(self._new_text(layer, style, margin) for layer in layers)
        if at and text[at - 1] not in "\r\n\ufeff":  # the text has no last line end, or goes on in this line
            ending = newline if at < len(text) else ""
            return TextEdit(at, at, newline + gap + body + ending)
        if follows_layer:
            return TextEdit(at, at, gap + body + newline)
        return TextEdit(at, at, body + newline + gap)

    def _new_text(self, layer: str | NewEntry | int, style: Style, margin: str) -> str:
        if isinstance(layer, NewEntry):
            return margin + style.lines(layer, margin)
        if isinstance(layer, str):
            return style.with_line_endings(layer)
        return self.text_of(layer)
