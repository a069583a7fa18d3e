"""Many changes all over a text, each addressed in the one parse, and none losing a comment.

Unlike a `Patch` it never parses again, which is what a change to every layer of a large net needs.
"""

from collections.abc import Sequence

from params.syntax.comments import comments_in
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.literals import in_quotes_of
from params.syntax.nodes import Node
from params.syntax.placement import entry_end, insertion, removal
from params.syntax.style import COMMENT, NewEntry, Style, inline, margin_of, rest_of_line, style_near

_ONE_STYLE_SPAN = 2_000  # characters; looking the style up afresh for each change would take most of the time


class BatchEditor:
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
        """Remove a value that is written elsewhere, and give the comments on its lines to take along."""
        edit = removal(node, with_comments=True)
        self._edits.append(edit)
        return comments_in(self._document.text, edit.start, edit.end)

    def is_removed(self, node: Node) -> bool:
        return node.start in self._removed

    def replace(self, node: Node, drafts: Sequence[NewEntry]) -> None:
        """Put other entries where one stands, below the comments that were within it."""
        self.overwrite(node, [*comments_in(self._document.text, node.start, node.end), *drafts])

    def overwrite(self, node: Node, drafts: Sequence[NewEntry]) -> None:
        """Like `replace`, for drafts that bring the entry's comments with them."""
        text = self._document.text
        margin, line_end = margin_of(text, node.start), rest_of_line(text, entry_end(node))
        end = entry_end(node) if drafts[-1].key == COMMENT else node.end
        has_company = margin is None or line_end is None or "#" in text[end:line_end]
        if has_company and drafts[-1].key != "layer" and not any(map(_has_comment, drafts)):
            written = " ".join(map(inline, drafts))
        else:
            style, margin = self._style(node), margin or ""
            written = (style.newline + margin).join(style.lines(draft, margin) for draft in drafts)
            if drafts[-1].key == COMMENT and text[end:line_end].strip():
                written += style.newline + margin
        self._edits.append(TextEdit(node.start, end, written))

    def add(self, block: Node, *drafts: NewEntry) -> None:
        """At the block's end, but values go before its nested blocks."""
        self._added.setdefault((block.start, block.value_start), (block, []))[1].extend(drafts)

    def insert_before(self, node: Node, draft: NewEntry) -> None:
        """On lines of its own, so that it can be a comment."""
        style, margin = self._style(node), margin_of(self._document.text, node.start)
        lead, margin = style.newline * (margin is None), margin or ""
        written = lead + style.lines(draft, margin) + style.newline + margin
        self._edits.append(TextEdit(node.start, node.start, written))

    def insert_after(self, node: Node, draft: NewEntry) -> None:
        assert node.parent is not None
        self._edits.append(insertion(node.parent, [draft], node, self._style(node)))

    def spread_lists(self, block: Node) -> None:
        """Write each `key: [a, b]` within `block` as repeated keys."""
        for child in block.children():
            if child.literal is None and self._document.text.find("[", child.start, child.end) >= 0:
                if child.entry.is_list:
                    self._spread(child)
                self.spread_lists(child)

    def finish(self) -> list[TextEdit]:
        for block, drafts in self._added.values():
            self._place(block, drafts)
        for node in self._removed.values():
            if comments := comments_in(self._document.text, node.start, node.end):
                self.overwrite(node, comments)
            else:
                self._edits.append(removal(node))
        edits: list[TextEdit] = []
        for edit in sorted(self._edits, key=lambda edit: (edit.start, edit.end)):
            if (
                edits and edit.start < edits[-1].end
            ):  # neighbours on one line both take the space between them
                last = edits.pop()
                edit = TextEdit(last.start, max(last.end, edit.end), last.text + edit.text)
            edits.append(edit)
        return edits

    def _place(self, block: Node, drafts: list[NewEntry]) -> None:
        children = list(block.children())
        kept = [child for child in children if child.start not in self._removed]
        if children and not kept:
            self.replace(self._removed.pop(children[0].start), drafts)
            return
        anchors = kept
        if all(isinstance(draft.value, str) for draft in drafts):
            first_block = next((i for i, child in enumerate(kept) if child.entry.is_block), len(kept))
            anchors = kept[:first_block] or kept * (children[:1] != kept[:1])
        after = anchors[-1] if anchors else None
        self._edits.append(insertion(block, drafts, after, self._style(after or block)))

    def _spread(self, listed: Node) -> None:
        text, elements = self._document.text, list(listed.children())
        if not elements:
            self.remove(listed)
            return
        margin = margin_of(text, listed.start)
        next_line = self._style(listed).newline + (margin or "")
        starts = [listed.start, *(element.end for element in elements)]
        for start, element in zip(starts, [*elements, None], strict=True):
            end = element.start if element else entry_end(listed)
            comments = "".join(f"{COMMENT}{c.value}{next_line}" for c in comments_in(text, start, end))
            if element is None:
                written = comments and f" {comments}"
            else:
                gap = "" if start == listed.start else " " if comments or margin is None else next_line
                written = gap + comments + listed.key + (" " if element.entry.is_block else ": ")
            self._edits.append(TextEdit(start, end, written))

    def _style(self, node: Node) -> Style:
        if (region := node.start // _ONE_STYLE_SPAN) not in self._styles:
            self._styles[region] = style_near(self._document, node.start)
        return self._styles[region]


def _has_comment(draft: NewEntry) -> bool:
    return draft.key == COMMENT if isinstance(draft.value, str) else any(map(_has_comment, draft.value))
