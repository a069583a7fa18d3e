"""Making many changes throughout a document in one pass."""

from collections.abc import Sequence

from params.syntax.comments import comments_in
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.literals import in_quotes_of
from params.syntax.nodes import Node
from params.syntax.placement import entry_end, insertion, removal
from params.syntax.style import COMMENT, NewEntry, Style, indent_before, inline, rest_of_line, style_near

# In characters. Looking the style up afresh for each change would take most of the time.
_STYLE_REGION_SIZE = 2_000


class BatchEditor:
    """Collects changes to the nodes of one document; `finish` returns them as text edits.

    Unlike `Patch`, it never reparses, so it is fast enough to change every layer of a large net, but a
    change cannot see the result of another. The comments in removed or replaced entries are kept.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._edits: list[TextEdit] = []
        self._removed: dict[int, Node] = {}  # by start
        self._added: dict[tuple[int, int], tuple[Node, list[NewEntry]]] = {}
        self._styles: dict[int, Style] = {}

    def set(self, node: Node, literal: str) -> None:
        literal = in_quotes_of(node.literal, literal)
        if literal != node.literal:
            self._edits.append(TextEdit(node.value_start, node.end, literal))

    def rename(self, node: Node, key: str) -> None:
        if key != node.key:
            self._edits.append(TextEdit(node.start, node.start + len(node.key), key))

    def remove(self, node: Node) -> None:
        self._removed[node.start] = node

    def take(self, node: Node) -> list[NewEntry]:
        """Remove a value that is being moved, and return its comments for the caller to write with it."""
        edit = removal(node, with_comments=True)
        self._edits.append(edit)
        return comments_in(self._document.text, edit.start, edit.end)

    def is_removed(self, node: Node) -> bool:
        return node.start in self._removed

    def replace(self, node: Node, entries: Sequence[NewEntry]) -> None:
        """Replace an entry with others. The comments that were inside it go above them."""
        self.overwrite(node, [*comments_in(self._document.text, node.start, node.end), *entries])

    def overwrite(self, node: Node, entries: Sequence[NewEntry]) -> None:
        """Like `replace`, but drops the old comments: use it when `entries` already include them."""
        text = self._document.text
        margin, line_end = indent_before(text, node.start), rest_of_line(text, entry_end(node))
        end = entry_end(node) if entries[-1].key == COMMENT else node.end
        shares_line = margin is None or line_end is None or "#" in text[end:line_end]
        if shares_line and entries[-1].key != "layer" and not any(map(_has_comment, entries)):
            written = " ".join(map(inline, entries))
        else:
            style, margin = self._style(node), margin or ""
            written = (style.newline + margin).join(style.lines(entry, margin) for entry in entries)
            if entries[-1].key == COMMENT and text[end:line_end].strip():
                written += style.newline + margin
        self._edits.append(TextEdit(node.start, end, written))

    def add(self, block: Node, *entries: NewEntry) -> None:
        """Append entries to a block. Scalars go before its nested blocks."""
        self._added.setdefault((block.start, block.value_start), (block, []))[1].extend(entries)

    def insert_before(self, node: Node, entry: NewEntry) -> None:
        """Insert an entry or a comment on lines of its own above `node`."""
        style, margin = self._style(node), indent_before(self._document.text, node.start)
        lead = style.newline if margin is None else ""
        margin = margin or ""
        written = lead + style.lines(entry, margin) + style.newline + margin
        self._edits.append(TextEdit(node.start, node.start, written))

    def insert_after(self, node: Node, entry: NewEntry) -> None:
        assert node.parent is not None
        self._edits.append(insertion(node.parent, [entry], node, self._style(node)))

    def spread_lists(self, block: Node) -> None:
        """Write each `key: [a, b]` within `block` as repeated keys."""
        for child in block.children():
            if child.literal is None and self._document.text.find("[", child.start, child.end) >= 0:
                if child.entry.is_list:
                    self._expand_list(child)
                self.spread_lists(child)

    def finish(self) -> list[TextEdit]:
        """The edits for all the changes, sorted and not overlapping."""
        for block, entries in self._added.values():
            self._insert_added(block, entries)
        for node in self._removed.values():
            if comments := comments_in(self._document.text, node.start, node.end):
                self.overwrite(node, comments)
            else:
                self._edits.append(removal(node))
        edits: list[TextEdit] = []
        for edit in sorted(self._edits, key=lambda edit: (edit.start, edit.end)):
            # Two removals on one line can both include the space between them.
            if edits and edit.start < edits[-1].end:
                last = edits.pop()
                edit = TextEdit(last.start, max(last.end, edit.end), last.text + edit.text)
            edits.append(edit)
        return edits

    def _insert_added(self, block: Node, entries: list[NewEntry]) -> None:
        children = list(block.children())
        kept = [child for child in children if child.start not in self._removed]
        if children and not kept:
            self.replace(self._removed.pop(children[0].start), entries)
            return
        anchors = kept
        if all(isinstance(entry.value, str) for entry in entries):
            first_block = next((i for i, child in enumerate(kept) if child.entry.is_block), len(kept))
            anchors = kept[:first_block]
            if not anchors and children[:1] != kept[:1]:
                anchors = kept  # the first child is being removed, so nothing can go before it
        after = anchors[-1] if anchors else None
        self._edits.append(insertion(block, entries, after, self._style(after or block)))

    def _expand_list(self, list_node: Node) -> None:
        text, elements = self._document.text, list(list_node.children())
        if not elements:
            self.remove(list_node)
            return
        margin = indent_before(text, list_node.start)
        next_line = self._style(list_node).newline + (margin or "")
        starts = [list_node.start, *(element.end for element in elements)]
        for start, element in zip(starts, [*elements, None], strict=True):
            end = element.start if element else entry_end(list_node)
            comments = "".join(f"{COMMENT}{c.value}{next_line}" for c in comments_in(text, start, end))
            if element is None:
                written = f" {comments}" if comments else ""
            else:
                if start == list_node.start:
                    gap = ""
                elif comments or margin is None:
                    gap = " "
                else:
                    gap = next_line
                written = gap + comments + list_node.key + (" " if element.entry.is_block else ": ")
            self._edits.append(TextEdit(start, end, written))

    def _style(self, node: Node) -> Style:
        if (region := node.start // _STYLE_REGION_SIZE) not in self._styles:
            self._styles[region] = style_near(self._document, node.start)
        return self._styles[region]


def _has_comment(entry: NewEntry) -> bool:
    return entry.key == COMMENT if isinstance(entry.value, str) else any(map(_has_comment, entry.value))
