"""Several changes to one block, made one after another and given back as text edits."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from params.syntax.document import Document
from params.syntax.edits import TextEdit, difference
from params.syntax.literals import in_quotes_of
from params.syntax.nodes import Node
from params.syntax.paths import FieldPath, as_path, format_path
from params.syntax.placement import extent, insertion, removal
from params.syntax.style import NewEntry, margin_of, style_near


class EditError(ValueError):
    """The change cannot be made; the message says why, in the user's terms."""


class Patch:
    """Works on a private copy of one block, so that its cost does not grow with the file."""

    def __init__(self, block: Node) -> None:
        self._is_root = block.parent is None
        self._source = block
        if self._is_root:
            self._offset, self._lead, self._original = 0, "", block.document.text
            self._document = block.document
        else:
            # An element of a list has no key of its own, and a margin decides new lines' indent.
            self._lead = (
                f"{block.key} " if block.in_list else margin_of(block.document.text, block.start) or ""
            )
            self._offset, self._original = block.start, block.text
            self._document = Document(self._lead + self._original)

    @property
    def block(self) -> Node:
        """The block as changed so far."""
        root = Node.root(self._document)
        return root if self._is_root else next(root.children())

    @property
    def text(self) -> str:
        return self._document.text[len(self._lead) :]

    def edits(self) -> list[TextEdit]:
        return [edit.shifted(self._offset) for edit in difference(self._original, self.text)]

    def apply(self, *edits: TextEdit) -> Self:
        """Make edits whose offsets are those of `block`."""
        self._document = self._document.edited(edits)
        return self

    def set(self, path: FieldPath | str, value: str | tuple[NewEntry, ...]) -> Self:
        """Give a literal, or the children of a block, making the blocks on the way to it."""
        node, missing = self.block.trace(path)
        if not missing:
            if isinstance(value, str):
                literal = in_quotes_of(node.literal, value) if node.literal != "" else f" {value}"
                return self.apply(TextEdit(node.value_start, node.end, literal))
            return (
                self._refill(path, value)
                if node.entry.is_block
                else self.replace(path, [NewEntry(node.key, value)])
            )
        if not node.entry.is_block:
            raise EditError(f"{node.key} is not a block, so it cannot hold {missing[0][0]}.")
        for depth, (key, index) in enumerate(missing):
            present = 0 if depth else len(node.values(key))
            if (index or 0) > present:
                raise EditError(f"There is no {key}[{index}]: the next free place is {key}[{present}].")
        for key, _ in reversed(missing):
            value = (NewEntry(key, value),)
        assert not isinstance(value, str)
        return self._insert(node, value, self._usual_neighbour(node, value[0]))

    def set_all(self, path: FieldPath | str, literals: Sequence[str]) -> Self:
        """Make a repeated key hold exactly these literals, rewriting only those that differ."""
        *above, (key, _) = as_path(path)
        present = [node.literal for node in self.block.find_all((*above, (key, None)))]
        for index in reversed(range(len(literals), len(present))):
            self.remove((*above, (key, index)))
        for index, literal in enumerate(literals):
            if present[index : index + 1] != [literal]:
                self.set((*above, (key, index)), literal)
        return self

    def merge(self, path: FieldPath, drafts: Sequence[NewEntry]) -> Self:
        """Give a block these entries in place of those with the same keys. Its others stay."""
        placed = Counter[str]()
        for draft in drafts:
            self.set((*path, (draft.key, placed[draft.key])), draft.value)
            placed[draft.key] += 1
        for key, count in placed.items():
            for index in reversed(range(count, len(self._existing(path).values(key)))):
                self.remove((*path, (key, index)))
        return self

    def add(self, path: FieldPath | str, value: str | tuple[NewEntry, ...]) -> Self:
        """Give a repeated key one more value."""
        *above, (key, _) = as_path(path)
        return self.set((*above, (key, len(self.block.find_all((*above, (key, None)))))), value)

    def insert_after(self, path: FieldPath | str, drafts: Sequence[NewEntry]) -> Self:
        node = self._existing(path)
        if node.in_list and any(draft.key != node.key for draft in drafts):
            assert node.parent is not None
            node = node.parent
        return self._insert(self._holder(node), drafts, node)

    def replace(self, path: FieldPath | str, drafts: Sequence[NewEntry]) -> Self:
        """Put other entries where one stands."""
        *above, (key, index) = as_path(path)
        first = (*above, (key, index or 0))
        return self.insert_after(first, drafts).remove(first)

    def remove(self, path: FieldPath | str) -> Self:
        """Take out one value or, where the last step has no index, all of them. Comments beside them stay."""
        *above, (key, index) = as_path(path)
        while found := self.block.find_all(path):
            self.apply(removal(found[-1]))
            if index is not None:
                return self
        holder = self.block.find(tuple(above))
        while holder and (empty := next(holder.children(key), None)):  # `key: []` has no values
            holder = self.apply(removal(empty)).block.find(tuple(above))
        return self

    def rename(self, path: FieldPath | str, key: str) -> Self:
        """Change a key, keeping its values."""
        named = {
            node.parent.start if node.in_list and node.parent else node.start: node
            for node in self.block.find_all(path)
        }
        return self.apply(*(TextEdit(start, start + len(node.key), key) for start, node in named.items()))

    def move(self, path: FieldPath | str, to: int) -> Self:
        """Move one value of a repeated key to another place among its values."""
        *above, (key, index) = as_path(path)
        self._existing(path)
        slots = self.block.find_all((*above, (key, None)))
        text = self._document.text
        # Comments above a block are about it. Those beside a value are often about its place, as for a dim.
        on_own_lines = all(
            s.entry.is_block and not s.in_list and margin_of(text, s.start) is not None for s in slots
        )
        spans = [(extent(s, with_comments=True)[0] if on_own_lines else s.value_start, s.end) for s in slots]
        values = [text[start:end] for start, end in spans]
        values.insert(to, values.pop(index or 0))
        return self.apply(*(TextEdit(*span, value) for span, value in zip(spans, values, strict=True)))

    def _refill(self, path: FieldPath | str, drafts: Sequence[NewEntry]) -> Self:
        """Make a block hold exactly these entries, in the places and with the comments of those it has."""
        path, wanted = as_path(path), {draft.key for draft in drafts}
        self.merge(path, drafts)
        for key in sorted({child.key for child in self._existing(path).children()} - wanted):
            self.remove((*path, (key, None)))
        return self

    def _existing(self, path: FieldPath | str) -> Node:
        if (node := self.block.find(path)) is None:
            raise EditError(f"{format_path(as_path(path))} is not set.")
        return node

    @staticmethod
    def _holder(node: Node) -> Node:
        holder = node.parent.parent if node.in_list and node.parent else node.parent
        assert holder is not None
        return holder

    def _insert(self, block: Node, drafts: Sequence[NewEntry], after: Node | None) -> Self:
        style = style_near(self._source.document, self._source.start)
        return self.apply(insertion(block, drafts, after, style))

    def _usual_neighbour(self, block: Node, draft: NewEntry) -> Node | None:
        """After its own kind; else wiring in the usual order, and values before blocks."""
        if same := block.values(draft.key):
            return same[-1]
        children = list(block.children())
        if block.parent is None and draft.key not in _LAYER_KEYS:
            first_layer = next(
                (i for i, child in enumerate(children) if child.key in _LAYER_KEYS), len(children)
            )
            children = children[:first_layer]
        if draft.key in _WIRING and (draft.key != "type" or any(child.key in _WIRING for child in children)):
            children = [child for child in children if child.key in _WIRING[: _WIRING.index(draft.key)]]
        elif isinstance(draft.value, str):
            children = [child for child in children if not child.entry.is_block]
        return children[-1] if children else None


_WIRING = ("name", "type", "bottom", "top")
_LAYER_KEYS = ("layer", "layers")
