"""Showing the grid's rows. What the mouse and the keyboard do to them is in `view`."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QStyleOptionViewItem, QTreeView, QWidget

from editor.grid.layout import SIDES, Part, parts_of
from editor.grid.model import NAME, VALUE, GridModel, Index
from editor.grid.painting import RowPainter, RowState
from editor.grid.row import GridRow, Role
from editor.grid.visibility import RowVisibility
from editor.session import Session
from editor.theme import theme
from editor.widgets import wrap_viewport
from params.net.checks.problems import Problem
from params.schema.findings import Severity

_DEFAULT_NAME_SHARE = 0.45
_MIN_COLUMN_WIDTH = 70
_DIVIDER_REACH = 3


class GridTree(QTreeView):
    """A two-column tree of the selected layers' fields, which follows the session and paints its own rows."""

    current_row_changed = Signal()

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._viewport = wrap_viewport(self)
        self._session = session
        self.rows = GridModel(session, self)
        self.visibility = RowVisibility(self, self.rows)
        self.name_share = _DEFAULT_NAME_SHARE  # of the width, left of the divider
        self._painter = RowPainter(self.font(), theme())
        self._steady_width = 0  # beside a scroll bar, shown or not, so that no button moves when one appears
        self._shown_selection: tuple[int, ...] = ()
        self._unlinked: set[tuple[str, ...]] = set()  # rows whose equal sides the user has unlinked
        self.setAccessibleName("Properties")
        self.setModel(self.rows)
        self.setHeaderHidden(True)
        self.setFrameShape(QTreeView.Shape.NoFrame)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.changed.connect(self.refresh)
        session.selection_changed.connect(self._show_selection)
        session.saved_changed.connect(self._refresh_all)
        self.rows.weights.summarized.connect(self.refresh)
        session.revealed.connect(self._reveal)

    @property
    def current_row(self) -> GridRow | None:
        return self.rows.row_at(self.currentIndex()) if self.currentIndex().isValid() else None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        self._shown_selection = self._session.selection
        before = self.current_row
        changed = self.rows.refresh()
        if before is not self.current_row:
            self.setCurrentIndex(QModelIndex())  # Qt would move on to some neighbour of a row that is gone
            self._session.focus_field(())
        if changed is None or self.visibility.is_filtering:
            self.visibility.apply()
            self.executeDelayedItemsLayout()  # or a scroll bar that comes or goes causes a second repaint
            self.viewport().update()
        for row in changed or ():
            self.viewport().update(self._line_of(row))
            if row.parent and row.parent.parent:  # a heading's mark of change follows its rows
                self.viewport().update(self._line_of(row.parent))
        self.current_row_changed.emit()

    def _show_selection(self) -> None:
        self._unlinked.clear()
        if self._shown_selection != self._session.selection:  # an edit that selects has refreshed them
            self.refresh()
        self.viewport().update()
        if self.current_row is None:
            self.scrollToTop()

    def _refresh_all(self) -> None:
        self.refresh()
        self.viewport().update()

    def visible_rows(self) -> Iterator[GridRow]:
        return self.visibility.visible_rows()

    def go_to(self, row: GridRow) -> None:
        self.setCurrentIndex(self.rows.index_of(row, VALUE))
        self.scrollTo(self.rows.index_of(row))

    def toggle_expanded(self, row: GridRow) -> None:
        index = self.rows.index_of(row)
        self.setExpanded(index, not self.isExpanded(index))

    def indent_of(self, row: GridRow) -> int:
        return self.indentation() * len(row.label_path)

    def parts_of(self, row: GridRow) -> dict[Part, QRect]:
        return self._parts_in(self._line_of(row), row)

    def _parts_in(self, line: QRect, row: GridRow) -> dict[Part, QRect]:
        return parts_of(row, QRect(0, line.top(), self._steady_width, line.height()), self.columnWidth(NAME))

    def part_at(self, point: QPoint) -> Part | None:
        """The box or button under `point`. None over a name, or outside the rows."""
        if not (index := self.indexAt(point)).isValid():
            return None
        parts = self.parts_of(self.rows.row_at(index))
        return next((part for part, rect in parts.items() if rect.contains(point)), None)

    def is_linked(self, row: GridRow) -> bool:
        """Whether the row's height and width change together."""
        is_square = bool(row.sides) and row.sides[0].texts == row.sides[1].texts
        return is_square and row.label_path not in self._unlinked

    def set_linked(self, row: GridRow, linked: bool) -> None:
        if linked:
            self._unlinked.discard(row.label_path)
        else:
            self._unlinked.add(row.label_path)
        self.viewport().update()

    def target(self, row: GridRow, part: Part | None) -> GridRow:
        """What an edit of a part changes: the row, or one of its sides while they are not linked."""
        return row.sides[SIDES.index(part)] if part in SIDES and not self.is_linked(row) else row

    def is_on_divider(self, x: int) -> bool:
        return abs(x - self.columnWidth(NAME)) <= _DIVIDER_REACH

    def move_divider(self, x: int) -> None:
        """Put the boundary between names and values at `x`."""
        self._place_divider(x)
        self.name_share = self.columnWidth(NAME) / self._steady_width

    def _place_divider(self, x: int) -> None:
        self.setColumnWidth(NAME, max(min(x, self._steady_width - _MIN_COLUMN_WIDTH), _MIN_COLUMN_WIDTH))

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        self._session.focus_field(self.rows.row_at(current).path)
        self.current_row_changed.emit()

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, expanded = self.rows.row_at(index), self.isExpanded(index)
        shows_children = expanded and row.role in (Role.HEADING, Role.BLOCK)
        state = RowState(
            current=row is self.rows.row_at(self.currentIndex()),
            expanded=expanded,
            changed=not shows_children and self.rows.changes.old_text(row) is not None,
            linked=self.is_linked(row),
            severity=_worst(self.rows.problems_of(row, with_children=not expanded)),
        )
        line = self._full_width(option.rect)
        self._painter.paint(painter, row, line, self.indent_of(row) + 2, self._parts_in(line, row), state)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._painter = RowPainter(self.font(), theme())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._steady_width = self.width() - self.verticalScrollBar().sizeHint().width()
        self._place_divider(round(self._steady_width * self.name_share))

    def _line_of(self, row: GridRow) -> QRect:
        return self._full_width(self.visualRect(self.rows.index_of(row)))

    def _full_width(self, cell: QRect) -> QRect:
        return QRect(0, cell.top(), self.viewport().width(), cell.height())

    def _reveal(self, problem: Problem) -> None:
        """Go to the innermost row that has the problem."""
        row = self.rows.root
        while not (row.scalar_field or row.sides):
            inner = next((child for child in row.children if problem in self.rows.problems_of(child)), None)
            if inner is None:
                break
            row = inner
        if row.parent:
            self.go_to(row)


def _worst(problems: list[Problem]) -> Severity | None:
    """The severity that a row is marked with. A note gets no mark."""
    found = {problem.severity for problem in problems}
    if Severity.ERROR in found:
        return Severity.ERROR
    return Severity.WARNING if Severity.WARNING in found else None
