"""The rows as a Qt item model. A change updates them in place, so an open editor lives through it."""

from typing import Any, cast

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from editor.grid.commands import is_editable
from editor.grid.row import GridRow, Role
from editor.grid.rows import root_row
from editor.markup import coloured, field_html, html, plain, type_html
from editor.session import Session
from editor.theme import theme
from params.net.checks.problems import Problem
from params.syntax.paths import starts_with

Index = QModelIndex | QPersistentModelIndex
NAME, VALUE = 0, 1
_TOP = QModelIndex()


class GridModel(QAbstractItemModel):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.root = GridRow(Role.HEADING, "")
        self._problems: list[Problem] = []
        self._changed: list[GridRow] | None = None

    def refresh(self) -> list[GridRow] | None:
        """The rows that look different now; None where rows or problems came or went."""
        session, marks = self._session, [(p.path, p.severity) for p in self._problems]
        self._changed = []
        selected = {index for index in session.selection if session.snapshot.layers[index].entry}
        top_level = {
            None,
            *(index for index, layer in enumerate(session.snapshot.layers[:1]) if not layer.entry),
        }
        self._problems = [problem for problem in session.problems if problem.layer in (selected or top_level)]
        self._sync(self.root, root_row(session.snapshot, session.selection), _TOP)
        return self._changed if marks == [(p.path, p.severity) for p in self._problems] else None

    def _sync(self, old: GridRow, new: GridRow, index: QModelIndex) -> None:
        if (old.role, old.opens, old.build is None) != (new.role, new.opens, new.build is None):
            self._changed = None
        elif self._changed is not None and (old.text, len(old.nodes), old.field) != (
            new.text,
            len(new.nodes),
            new.field,
        ):
            self._changed.append(old)
        kept = {name: vars(old)[name] for name in ("children", "parent", "position") if name in vars(old)}
        vars(old).update(vars(new), **kept)
        if "children" not in kept:
            return
        rows, fresh = old.children, list(new.build()) if new.build else []
        labels = [row.label for row in fresh]
        if labels != [row.label for row in rows]:
            self._changed = None
        wanted, present = set(labels), {row.label for row in rows}
        if [row.label for row in rows if row.label in wanted] != [
            label for label in labels if label in present
        ]:
            wanted = set()  # reordered: start afresh
        for position in reversed([i for i, row in enumerate(rows) if row.label not in wanted]):
            self.beginRemoveRows(index, position, position)
            del rows[position]
            old.adopt(rows)
            self.endRemoveRows()
        for position, row in enumerate(fresh):
            if position < len(rows) and rows[position].label == row.label:
                self._sync(rows[position], row, self.createIndex(position, NAME, rows[position]))
                continue
            self.beginInsertRows(index, position, position)
            rows.insert(position, row)
            row.parent, row.position = old, position
            if position + 1 < len(rows):
                old.adopt(rows)
            self.endInsertRows()

    def row_at(self, index: Index) -> GridRow:
        return cast(GridRow, index.internalPointer()) if index.isValid() else self.root

    def index_of(self, row: GridRow, column: int = NAME) -> QModelIndex:
        return self.createIndex(row.position, column, row) if row.parent else QModelIndex()

    def problems_of(self, row: GridRow, *, with_children: bool = True) -> list[Problem]:
        if not self._problems or row.role is Role.FACT:
            return []
        if row.role is Role.HEADING:
            unplaced = (
                [p for p in self._problems if not p.path]
                if row.position == 0 and row.parent is self.root
                else []
            )
            return unplaced + [p for child in row.children if with_children for p in self.problems_of(child)]
        deepest = len(row.path) + 100 * (with_children or row.role is not Role.BLOCK)
        return [p for p in self._problems if starts_with(p.path, row.path) and len(p.path) <= deepest]

    def describe(self, row: GridRow, *, with_line: bool = False) -> str:
        """What the row means, as HTML."""
        snapshot = self._session.snapshot
        if row.field is None or row.owner is None:
            return f"<b>{html(row.label)}</b><br>{html(row.explanation or row.text)}"
        line = (
            [f"set on line {snapshot.document.line_of(row.nodes[0].start)}"]
            if with_line and row.nodes
            else []
        )
        current = self._session.current
        kind = (
            snapshot.layers[current].type if current is not None and row.path == (("type", None),) else None
        )
        return type_html(kind) if kind else field_html(row.field, row.owner, *line)

    def index(self, row: int, column: int, parent: Index = _TOP) -> QModelIndex:
        children = self.row_at(parent).children
        return self.createIndex(row, column, children[row]) if 0 <= row < len(children) else QModelIndex()

    def parent(self, index: Index = _TOP) -> QModelIndex:  # type: ignore[override]
        above = self.row_at(index).parent
        return self.index_of(above) if above else QModelIndex()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.column() > 0 else len(self.row_at(parent).children)

    def hasChildren(self, parent: Index = _TOP) -> bool:
        return parent.column() <= 0 and self.row_at(parent).build is not None

    def columnCount(self, parent: Index = _TOP) -> int:
        return 2

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        editable = index.column() == VALUE and is_editable(self.row_at(index))
        return _EDITABLE if editable else _READ_ONLY

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in _TEXT_ROLES:
            row = self.row_at(index)
            return plain(row.label if index.column() == NAME else row.text)
        if role == _TOOL_TIP:
            row = self.row_at(index)
            faults = (coloured(p.message, theme().severity(p.severity)) for p in self.problems_of(row)[:3])
            return f"<qt>{'<br>'.join((*faults, self.describe(row)))}</qt>"
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        return ("Field", "Value")[section] if role in _TEXT_ROLES else None


_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
_TEXT_ROLES = (Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.AccessibleTextRole.value)
_TOOL_TIP = Qt.ItemDataRole.ToolTipRole.value
