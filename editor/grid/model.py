"""The rows as a Qt item model."""

from itertools import groupby
from typing import Any, cast

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from editor.grid.changes import UnsavedChanges
from editor.grid.row import GridRow, Role
from editor.grid.rows import root_row
from editor.grid.weight_rows import WeightRows
from editor.markup import coloured, field_html, html, plain, type_html
from editor.session import Session
from editor.theme import theme
from params.net.checks.problems import Problem
from params.syntax.paths import starts_with

Index = QModelIndex | QPersistentModelIndex
NAME, VALUE = 0, 1
_ROOT = QModelIndex()


class GridModel(QAbstractItemModel):
    """The tree of `GridRow`s for the selected layers, with their problems and descriptions.

    A refresh updates the rows in place, so that an open editor survives it.
    """

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.root = GridRow(Role.HEADING, "")
        self.changes = UnsavedChanges(session)
        self.weights = WeightRows(session, self)
        self._problems: list[Problem] = []
        self._changed: list[GridRow] | None = None
        self._removed: list[GridRow] = []  # kept until the next refresh, for indices that are still in use

    def refresh(self) -> list[GridRow] | None:
        """Rebuild the rows. Returns those to repaint, or None if rows or problems were added or removed."""
        session, old_marks = self._session, self._problem_marks()
        self._changed = []
        while self._removed:
            self._removed.pop().drop_children()
        layers = self._shown_layers()
        self._problems = [problem for problem in session.problems if problem.layer in layers]
        self.changes.refresh()
        self._sync(self.root, root_row(session.snapshot, session.selection, self.weights.section()), _ROOT)
        return self._changed if old_marks == self._problem_marks() else None

    def _problem_marks(self) -> list[object]:
        return [(problem.path, problem.severity) for problem in self._problems]

    def _shown_layers(self) -> set[int | None]:
        """The selected layers or else the top level (None), with the input layer that its fields imply."""
        layers = self._session.snapshot.layers
        selected: set[int | None] = {index for index in self._session.selection if layers[index].entry}
        if selected:
            return selected
        return {None, 0} if layers and not layers[0].entry else {None}

    def _sync(self, old: GridRow, new: GridRow, index: QModelIndex) -> None:
        """Make `old` and its children like `new`, keeping the objects that Qt's indices point to."""
        if _structure(old) != _structure(new):
            self._changed = None
        elif self._changed is not None and _appearance(old) != _appearance(new):
            self._changed.append(old)
        kept = {name: vars(old)[name] for name in ("children", "parent", "position") if name in vars(old)}
        vars(old).update(vars(new), **kept)
        if old.children_are_built:
            self._sync_children(old, list(new.build_children()) if new.build_children else [], index)

    def _sync_children(self, old: GridRow, fresh: list[GridRow], index: QModelIndex) -> None:
        rows = old.children
        old_labels, new_labels = [row.label for row in rows], [row.label for row in fresh]
        if new_labels != old_labels:
            self._changed = None
        kept = set(old_labels) & set(new_labels)
        old_order = [label for label in old_labels if label in kept]
        if old_order != [label for label in new_labels if label in kept]:
            kept = set()  # reordered: replace them all
        for run in reversed(_runs(old_labels, kept)):
            self.beginRemoveRows(index, run.start, run.stop - 1)
            self._removed += rows[run]
            del rows[run]
            old.adopt(rows)
            self.endRemoveRows()
        for run in _runs(new_labels, kept):
            self.beginInsertRows(index, run.start, run.stop - 1)
            rows[run.start : run.start] = fresh[run]
            old.adopt(rows)
            self.endInsertRows()
        for row, new in zip(rows, fresh, strict=True):
            if row is not new:
                self._sync(row, new, self.index_of(row))

    def row_at(self, index: Index) -> GridRow:
        return cast(GridRow, index.internalPointer()) if index.isValid() else self.root

    def index_of(self, row: GridRow, column: int = NAME) -> QModelIndex:
        return self.createIndex(row.position, column, row) if row.parent else QModelIndex()

    def problems_of(self, row: GridRow, *, with_children: bool = True) -> list[Problem]:
        """The problems at a row. The first heading takes those that belong to no field."""
        if not self._problems or row.role is Role.DERIVED:
            return []
        if row.role is Role.HEADING:
            is_first = row.position == 0 and row.parent is self.root
            problems = [problem for problem in self._problems if is_first and not problem.path]
            if with_children:
                problems += [problem for child in row.children for problem in self.problems_of(child)]
            return problems
        problems = [
            problem
            for problem in self._problems
            if any(starts_with(problem.path, path) for path in row.paths)
        ]
        if row.role is Role.BLOCK and not with_children:
            return [problem for problem in problems if len(problem.path) == len(row.path)]
        return problems

    def describe(self, row: GridRow, *, with_line: bool = False) -> str:
        """What the row means, as HTML: also why it has no effect, and what it was when last saved."""
        snapshot, current = self._session.snapshot, self._session.current
        old = self.changes.old_text(row) if row.role is not Role.HEADING else None
        notes = [f"No effect {row.unused}."] if row.unused else []
        if old is not None:
            notes.append(f"Changed since the last save; was {old}.")
        facts = []
        if row.field and row.field.usual:
            facts.append(f"usually {row.field.usual.low:.10g} to {row.field.usual.high:.10g}")
        if with_line and (nodes := row.nodes or [node for side in row.sides for node in side.nodes]):
            facts.append(f"set on line {snapshot.document.line_of(nodes[0].start)}")
        if row.field is None or row.owner is None:
            meaning = f"<b>{html(row.label)}</b><br>{html(row.explanation or row.text)}"
        elif (
            row.path == (("type", None),) and current is not None and (kind := snapshot.layers[current].type)
        ):
            meaning = type_html(kind)
        else:
            meaning = field_html(row.field, row.owner, *facts)
        return "<br>".join((*(coloured(note, theme().warning) for note in notes), meaning))

    def index(self, row: int, column: int, parent: Index = _ROOT) -> QModelIndex:
        children = self.row_at(parent).children
        return self.createIndex(row, column, children[row]) if 0 <= row < len(children) else QModelIndex()

    def parent(self, index: Index = _ROOT) -> QModelIndex:  # type: ignore[override]
        above = self.row_at(index).parent
        return self.index_of(above) if above else QModelIndex()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.column() > 0 else len(self.row_at(parent).children)

    def hasChildren(self, parent: Index = _ROOT) -> bool:
        return parent.column() <= 0 and self.row_at(parent).build_children is not None

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 2

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        editable = index.column() == VALUE and self.row_at(index).is_editable
        return _EDITABLE if editable else _READ_ONLY

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in _TEXT_ROLES:
            row = self.row_at(index)
            return plain(row.label if index.column() == NAME else row.text)
        if role == _TOOL_TIP:
            row = self.row_at(index)
            messages = (coloured(p.message, theme().severity(p.severity)) for p in self.problems_of(row)[:3])
            value = [f"<b>{html(row.text)}</b>"] if index.column() == VALUE and row.field else []
            return f"<qt>{'<br>'.join((*value, *messages, self.describe(row)))}</qt>"
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        return ("Field", "Value")[section] if role in _TEXT_ROLES else None


def _runs(labels: list[str], kept: set[str]) -> list[slice]:
    """The stretches of labels that are not kept."""
    runs = []
    for is_kept, group in groupby(range(len(labels)), lambda position: labels[position] in kept):
        if not is_kept:
            positions = list(group)
            runs.append(slice(positions[0], positions[-1] + 1))
    return runs


def _structure(row: GridRow) -> object:
    return row.role, row.starts_expanded, row.build_children is None


def _appearance(row: GridRow) -> object:
    return row.text, row.is_set, len(row.nodes), row.field, row.unused, [side.text for side in row.sides]


_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
_TEXT_ROLES = (Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.AccessibleTextRole.value)
_TOOL_TIP = Qt.ItemDataRole.ToolTipRole.value
