"""Changing the fields of one block by path."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

from params.syntax.document import Document
from params.syntax.edits import TextEdit, apply_edits, difference, in_order
from params.syntax.literals import in_quotes_of
from params.syntax.nodes import Node
from params.syntax.paths import FieldPath, as_path, format_path
from params.syntax.placement import extent, insertion, removal
from params.syntax.style import NewEntry, indent_before, style_near

_LEADING_KEYS = ("name", "type", "bottom", "top")
_LAYER_KEYS = ("layer", "layers")


class EditError(ValueError):
    """The change cannot be made; the message says why, in the user's terms."""


class Patch:
    """A sequence of changes to one block, each of which sees the result of those before it.

    The methods can be chained, and `edits` returns their total effect on the original document. A patch
    reparses a private copy of the block after each change, so its cost does not grow with the file.
    For changes to many blocks, use `BatchEditor`.
    """

    def __init__(self, block: Node) -> None:
        self._is_root = block.parent is None
        self._source = block
        if self._is_root:
            self._offset, self._prefix, self._original = 0, "", block.document.text
            self._parsed = block.document
        else:
            # An element of a list has no key of its own, and a margin decides new lines' indent.
            self._prefix = (
                f"{block.key} " if block.in_list else indent_before(block.document.text, block.start) or ""
            )
            self._offset, self._original = block.start, block.text
            self._parsed = Document(self._prefix + self._original)
        self._unparsed: Sequence[TextEdit] = ()  # the last change, whose result often only `text` needs

    @property
    def _document(self) -> Document:
        if self._unparsed:
            self._parsed, self._unparsed = self._parsed.edited(self._unparsed), ()
        return self._parsed

    @property
    def block(self) -> Node:
        """The block as changed so far."""
        root = Node.root(self._document)
        return root if self._is_root else next(root.children())

    @property
    def text(self) -> str:
        return apply_edits(self._parsed.text, self._unparsed)[len(self._prefix) :]

    def edits(self) -> list[TextEdit]:
        """The edits to the original document that make all the changes so far."""
        return [edit.shifted(self._offset) for edit in difference(self._original, self.text)]

    def apply(self, *edits: TextEdit) -> Self:
        """Make edits whose offsets are those of `block`."""
        self._parsed, self._unparsed = self._document, in_order(edits)
        return self

    def set(self, path: FieldPath | str, value: str | tuple[NewEntry, ...]) -> Self:
        """Set `path` to a literal or to a block's children, creating any missing blocks above it."""
        node, missing = self.block.trace(path)
        if not missing:
            if isinstance(value, str):
                return self.apply(_replacement(node, value))
            if node.entry.is_block:
                return self._set_children(path, value)
            return self.replace(path, [NewEntry(node.key, value)])
        if not node.entry.is_block:
            raise EditError(f"{node.key} is not a block, so it cannot hold {missing[0][0]}.")
        for depth, (key, index) in enumerate(missing):
            present = 0 if depth else len(node.values(key))
            if (index or 0) > present:
                raise EditError(f"There is no {key}[{index}]: the next one to add is {key}[{present}].")
        for key, _ in reversed(missing):
            value = (NewEntry(key, value),)
        assert not isinstance(value, str)
        return self._insert(node, value, self._insertion_anchor(node, value[0]))

    def set_all(self, path: FieldPath | str, literals: Sequence[str]) -> Self:
        """Make a repeated key hold exactly these literals, rewriting only those that differ."""
        *above, (key, _) = as_path(path)
        every: FieldPath = (*above, (key, None))
        self._keep_first(every, len(literals))
        present = self.block.find_all(every)
        pairs = zip(present, literals, strict=False)
        self.apply(*(_replacement(node, literal) for node, literal in pairs if node.literal != literal))
        if added := literals[len(present) :]:
            first_added: FieldPath = (*above, (key, len(present)))
            self.set(first_added, added[0])
            if added[1:]:
                self.insert_after(first_added, [NewEntry(key, literal) for literal in added[1:]])
        return self

    def merge(self, path: FieldPath, entries: Sequence[NewEntry]) -> Self:
        """Set these entries in a block, replacing those with the same keys and keeping the others."""
        placed = Counter[str]()
        for entry in entries:
            self.set((*path, (entry.key, placed[entry.key])), entry.value)
            placed[entry.key] += 1
        for key, count in placed.items():
            self._keep_first((*path, (key, None)), count)
        return self

    def add(self, path: FieldPath | str, value: str | tuple[NewEntry, ...]) -> Self:
        """Append a value to a repeated key."""
        *above, (key, _) = as_path(path)
        return self.set((*above, (key, len(self.block.find_all((*above, (key, None)))))), value)

    def insert_after(self, path: FieldPath | str, entries: Sequence[NewEntry]) -> Self:
        node = self._existing(path)
        if node.in_list and any(entry.key != node.key for entry in entries):
            assert node.parent is not None
            node = node.parent
        return self._insert(self._parent_block(node), entries, node)

    def replace(self, path: FieldPath | str, entries: Sequence[NewEntry]) -> Self:
        """Replace the entry at `path` with other entries."""
        *above, (key, index) = as_path(path)
        first = (*above, (key, index or 0))
        return self.insert_after(first, entries).remove(first)

    def remove(self, path: FieldPath | str) -> Self:
        """Remove one value, or all if the last step has no index. Comments beside them are kept."""
        *above, (key, index) = as_path(path)
        if index is None:
            self._keep_first(as_path(path), 0)
        elif node := self.block.find(path):
            return self.apply(removal(node))
        block = self.block.find(tuple(above))
        while block and (empty := next(block.children(key), None)):  # `key: []` has no values
            block = self.apply(removal(empty)).block.find(tuple(above))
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
        nodes = self.block.find_all((*above, (key, None)))
        text = self._document.text
        # Comments above a block move with it. Those beside a scalar often describe the position, so stay.
        on_own_lines = all(
            node.entry.is_block and not node.in_list and indent_before(text, node.start) is not None
            for node in nodes
        )
        if on_own_lines:
            spans = [(extent(node, with_comments=True)[0], node.end) for node in nodes]
        else:
            spans = [(node.value_start, node.end) for node in nodes]
        values = [text[start:end] for start, end in spans]
        values.insert(to, values.pop(index or 0))
        return self.apply(*(TextEdit(*span, value) for span, value in zip(spans, values, strict=True)))

    def _keep_first(self, path: FieldPath, count: int) -> None:
        """Remove the values of a key after the first `count`.

        Neighbouring removals affect each other, so each pass makes those that do not touch.
        """
        while surplus := self.block.find_all(path)[count:]:
            edits: list[TextEdit] = []
            for edit in map(removal, reversed(surplus)):
                if not edits or edit.end < edits[-1].start:
                    edits.append(edit)
            self.apply(*edits)

    def _set_children(self, path: FieldPath | str, entries: Sequence[NewEntry]) -> Self:
        """Make a block hold exactly these entries, reusing its existing lines and their comments."""
        path, wanted = as_path(path), {entry.key for entry in entries}
        self.merge(path, entries)
        for key in sorted({child.key for child in self._existing(path).children()} - wanted):
            self.remove((*path, (key, None)))
        return self

    def _existing(self, path: FieldPath | str) -> Node:
        if (node := self.block.find(path)) is None:
            raise EditError(f"{format_path(as_path(path))} is not set.")
        return node

    @staticmethod
    def _parent_block(node: Node) -> Node:
        block = node.parent.parent if node.in_list and node.parent else node.parent
        assert block is not None
        return block

    def _insert(self, block: Node, entries: Sequence[NewEntry], after: Node | None) -> Self:
        style = style_near(self._source.document, self._source.start)
        return self.apply(insertion(block, entries, after, style))

    def _insertion_anchor(self, block: Node, entry: NewEntry) -> Node | None:
        """The child that a new entry should follow, or None for the start of the block.

        It goes after others with its key. Failing that, name, type, bottom and top come first, in that
        order, and scalars come before blocks.
        """
        if same := block.values(entry.key):
            return same[-1]
        children = list(block.children())
        if block.parent is None and entry.key not in _LAYER_KEYS:
            first_layer = next(
                (i for i, child in enumerate(children) if child.key in _LAYER_KEYS), len(children)
            )
            children = children[:first_layer]
        if entry.key in _LEADING_KEYS and (
            entry.key != "type" or any(child.key in _LEADING_KEYS for child in children)
        ):
            children = [
                child for child in children if child.key in _LEADING_KEYS[: _LEADING_KEYS.index(entry.key)]
            ]
        elif isinstance(entry.value, str):
            children = [child for child in children if not child.entry.is_block]
        return children[-1] if children else None


def _replacement(node: Node, literal: str) -> TextEdit:
    """The edit that gives a value this literal, in the old one's kind of quotes."""
    written = f" {literal}" if node.literal == "" else in_quotes_of(node.literal, literal)
    return TextEdit(node.value_start, node.end, written)
