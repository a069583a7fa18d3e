"""Navigating a parsed document by absolute offsets, parents and field paths."""

from __future__ import annotations

from collections.abc import Iterator

from params.syntax.document import Document
from params.syntax.literals import printable, shown
from params.syntax.paths import FieldPath, as_path
from params.syntax.tree import Entry


class Node:
    """A view of one entry within one document, which adds absolute offsets and a parent.

    An `Entry` counts offsets from the start of its item (`base`), so that versions of a document can share
    it. Nodes are cheap and made on demand; compare their offsets, not their identity.
    """

    __slots__ = ("base", "document", "entry", "parent")

    def __init__(self, document: Document, entry: Entry, base: int, parent: Node | None) -> None:
        self.document = document
        self.entry = entry
        self.base = base
        self.parent = parent

    def __repr__(self) -> str:
        if self.parent is None:
            return "<Node: top level>"
        if self.literal is not None:
            written = f"{self.key}: {printable(shown(self.literal))}"
        elif self.entry.is_list:
            written = f"{self.key}: […]"
        else:
            written = f"{self.key} {{…}}"
        return f"<Node {written} on line {self.document.line_of(self.start)}>"

    @classmethod
    def root(cls, document: Document) -> Node:
        """The top level, as a block without braces."""
        return cls(document, Entry("", 0, 0, len(document.text), None), 0, None)

    @classmethod
    def of_item(cls, document: Document, index: int, entry: Entry) -> Node:
        """The entry of a top-level item or, where that is a list, one of its elements."""
        base, whole = document.starts[index], document.items[index].entry
        assert whole is not None
        node = cls(document, whole, base, cls.root(document))
        return node if entry is whole else cls(document, entry, base, node)

    @property
    def key(self) -> str:
        return self.entry.key

    @property
    def literal(self) -> str | None:
        return self.entry.literal

    @property
    def start(self) -> int:
        return self.base + self.entry.start

    @property
    def value_start(self) -> int:
        return self.base + self.entry.value_start

    @property
    def end(self) -> int:
        return self.base + self.entry.end

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @property
    def value_text(self) -> str:
        return self.document.text[self.value_start : self.end]

    @property
    def in_list(self) -> bool:
        return self.parent is not None and self.parent.entry.is_list

    def children(self, key: str | None = None) -> Iterator[Node]:
        """The entries as written, a list counting as one."""
        if self.parent is None:
            for item, start in zip(self.document.items, self.document.starts, strict=False):
                if (entry := item.entry) and (key is None or key == entry.key):
                    yield Node(self.document, entry, start, self)
        else:
            for entry in self.entry.children:
                if key is None or key == entry.key:
                    yield Node(self.document, entry, self.base, self)

    def values(self, *keys: str) -> list[Node]:
        """Every value given under these keys, with each element of a list counted separately."""
        found: list[Node] = []
        for key in keys:
            for child in self.children(key):
                found += child.children() if child.entry.is_list else (child,)
        return found

    def trace(self, path: FieldPath | str) -> tuple[Node, FieldPath]:
        """Follow `path` as far as it exists. Returns the last node found and the steps that remain."""
        steps, node = as_path(path), self
        for depth, (key, index) in enumerate(steps):
            values = node.values(key) if node.entry.is_block else []
            if (index or 0) >= len(values):
                return node, steps[depth:]
            node = values[index or 0]
        return node, ()

    def find(self, path: FieldPath | str) -> Node | None:
        """The value at `path`, or None. A step without an index means the first value."""
        node, missing = self.trace(path)
        return None if missing else node

    def find_all(self, path: FieldPath | str) -> list[Node]:
        """Like `find`, but a last step without an index gives every value."""
        *above, (key, index) = as_path(path)
        block = self.find(tuple(above))
        values = block.values(key) if block and block.entry.is_block else []
        return values if index is None else values[index : index + 1]

    def path_from(self, top: Node) -> FieldPath:
        """The field path that leads from the ancestor `top` to this node."""
        if self.parent is None or self.entry is top.entry:
            return ()
        block = self.parent.parent if self.in_list else self.parent
        assert block is not None
        starts = [value.start for value in block.values(self.key)]
        return (*block.path_from(top), (self.key, starts.index(self.start) if self.start in starts else None))


def node_at(document: Document, offset: int) -> Node:
    """The innermost entry whose text touches `offset`, or else the root."""
    node = Node.root(document)
    index = document.item_at(offset)
    entries = [(i, document.items[i].entry) for i in range(max(index - 1, 0), index + 1)]
    candidates = [Node.of_item(document, i, entry) for i, entry in entries if entry]
    while touching := [child for child in candidates if child.start <= offset <= child.end]:
        node = touching[-1]
        candidates = list(node.children())
    return node
