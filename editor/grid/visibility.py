"""Which rows of the grid are shown and expanded."""

from collections.abc import Iterator

from PySide6.QtCore import QModelIndex, QObject
from PySide6.QtWidgets import QTreeView

from editor.grid.model import GridModel
from editor.grid.row import GridRow, Role

_MAX_FILTER_DEPTH = 5


class RowVisibility(QObject):
    """Hides the rows that the filter excludes, and remembers which rows the user expanded or collapsed."""

    def __init__(self, tree: QTreeView, model: GridModel) -> None:
        super().__init__(tree)
        self._tree = tree
        self._model = model
        self.filter_text = ""
        self._expanded_by_user: dict[tuple[str, ...], bool] = {}
        self._applying = False
        tree.expanded.connect(self._remember_expansion)
        tree.collapsed.connect(self._remember_expansion)

    def set_filter(self, text: str) -> None:
        self.filter_text = text.strip().lower()
        self.apply()

    def apply(self) -> None:
        """Bring the tree in line with the filter and the user's choices."""
        self._applying = True
        self._apply_below(self._model.root, show_all=not self.filter_text, depth=0)
        self._applying = False
        current = self._tree.currentIndex()
        if self.filter_text and current.isValid() and self._model.row_at(current) not in self.visible_rows():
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
        if self.filter_text in row.label.lower():
            return True
        return row.is_set and not row.build_children and self.filter_text in row.text.lower()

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
            if row.build_children and not match and depth < _MAX_FILTER_DEPTH:
                expanded = match = self._apply_below(row, show_all=False, depth=depth + 1)
            elif expanded or row.children_are_built:
                self._apply_below(row, show_all=True, depth=depth + 1)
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
