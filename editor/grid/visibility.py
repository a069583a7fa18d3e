"""Which rows of the grid are shown and expanded."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QModelIndex, QObject
from PySide6.QtWidgets import QTreeView

from editor.grid.model import GridModel
from editor.grid.row import GridRow, Role
from params.schema.fields import Kind

_MAX_FILTER_DEPTH = 5
_MIN_DESCRIPTION_SEARCH = 3  # fewer letters are in nearly every description


class RowVisibility(QObject):
    """Hides the rows that the filter excludes, and remembers which rows the user expanded or collapsed."""

    def __init__(self, tree: QTreeView, model: GridModel) -> None:
        super().__init__(tree)
        self._tree = tree
        self._model = model
        self.filter_text = ""
        self._set_only = False
        self._expanded_by_user: dict[tuple[str, ...], bool] = {}
        self._applying = False
        tree.expanded.connect(self._remember_expansion)
        tree.collapsed.connect(self._remember_expansion)

    def set_filter(self, text: str) -> None:
        self.filter_text = text.strip().lower()
        self.apply()

    def show_set_only(self, set_only: bool) -> None:
        """Hide the fields that the file neither sets nor set when it was last saved."""
        self._set_only = set_only
        self.apply()

    @property
    def is_filtering(self) -> bool:
        return bool(self.filter_text) or self._set_only

    def best_match(self) -> GridRow | None:
        """The row that the filter most likely means: one that it names comes before one that it describes."""
        wanted = self.filter_text.replace(" ", "_")

        def rank(row: GridRow) -> tuple[bool, ...]:
            label = row.label.lower()
            is_editable_match = row.is_editable and self._matches(row)
            return label != wanted, wanted not in label, not is_editable_match, not label.startswith(wanted)

        rows = [row for row in self.visible_rows() if row.role is not Role.HEADING]
        return min(rows, key=rank, default=None)

    def apply(self) -> None:
        """Bring the tree in line with the filter and the user's choices."""
        self._applying = True
        self._apply_below(self._model.root, show_all=not self.filter_text, depth=0)
        self._applying = False
        current = self._tree.currentIndex()
        if self.is_filtering and current.isValid() and self._model.row_at(current) not in self.visible_rows():
            self._tree.setCurrentIndex(QModelIndex())  # keys must not change a row that is hidden

    def visible_rows(self, parent: GridRow | None = None) -> Iterator[GridRow]:
        parent = parent or self._model.root
        for row in parent.children:
            if not self._tree.isRowHidden(row.position, self._model.index_of(parent)):
                yield row
                if self._tree.isExpanded(self._model.index_of(row)):
                    yield from self.visible_rows(row)

    def split_by_filter(self, row: GridRow) -> tuple[list[GridRow], list[GridRow]]:
        """The set fields at or below `row`: those that the filter shows whole, and those that it hides."""
        shown: list[GridRow] = []
        hidden: list[GridRow] = []
        if self.filter_text and row.children_are_built:  # rows that were never built are not hidden
            for child in row.children:
                if self._tree.isRowHidden(child.position, self._model.index_of(row)):
                    hidden += _set_fields(child)
                else:
                    shown_below, hidden_below = self.split_by_filter(child)
                    shown += shown_below
                    hidden += hidden_below
        return (shown, hidden) if hidden else (_set_fields(row), [])

    def _matches(self, row: GridRow) -> bool:
        """Whether the filter's words are in the row's name, or it is the row's value or description."""
        if self._names(row):
            return True
        if row.role in (Role.HEADING, Role.BLOCK) or (row.field and row.field.kind is Kind.MESSAGE):
            return False
        if row.is_set and self.filter_text in row.text.lower():
            return True
        if row.field is None or len(self.filter_text) < _MIN_DESCRIPTION_SEARCH:
            return False
        prose = " ".join((row.field.description, *(option.name for option in row.field.options))).lower()
        return all(re.search(rf"\b{re.escape(word)}", prose) for word in self.filter_text.split())

    def _names(self, row: GridRow) -> bool:
        return all(word in row.label.lower() for word in self.filter_text.split())

    def _is_wanted(self, row: GridRow) -> bool:
        """Whether "set fields only" lets the row show."""
        if not self._set_only or row.is_set or self._model.changes.old_text(row) is not None:
            return True
        return (row.role is Role.HEADING or bool(row.pair_paths)) and any(c.is_set for c in row.children)

    def _apply_below(self, parent: GridRow, show_all: bool, depth: int) -> bool:
        """Expand and hide the rows below `parent`. Returns whether any of them matches the filter."""
        any_match = False
        parent_index = self._model.index_of(parent)
        for row in parent.children:
            match = show_all or self._matches(row)
            expanded = row.build_children is not None and self._expanded_by_user.get(
                row.label_path, row.starts_expanded
            )
            if row.role is Role.HEADING and match and not show_all:
                expanded = True
            names_a_side = bool(row.pair_paths) and not (show_all or self._names(row))
            if names_a_side and any(map(self._names, row.children)):
                match = False  # show it open, with the side that was asked for
            if row.build_children and not match and depth < _MAX_FILTER_DEPTH:
                expanded = match = self._apply_below(row, show_all=False, depth=depth + 1)
            elif expanded or row.children_are_built:
                self._apply_below(row, show_all=True, depth=depth + 1)
            match = match and self._is_wanted(row)
            if self._tree.isRowHidden(row.position, parent_index) == match:
                self._tree.setRowHidden(row.position, parent_index, not match)
            if row.build_children:
                self._tree.setExpanded(self._model.index_of(row), expanded)
            any_match |= match
        return any_match

    def _remember_expansion(self, index: QModelIndex) -> None:
        if not self._applying:
            self._expanded_by_user[self._model.row_at(index).label_path] = self._tree.isExpanded(index)
            if not self.filter_text:
                self.apply()


def _set_fields(row: GridRow) -> list[GridRow]:
    """The row if the file sets it or, for a heading, those under it that the file sets."""
    rows = row.children if row.role is Role.HEADING else [row]
    return [row for row in rows if row.is_set]
