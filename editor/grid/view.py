"""The tree of fields, and what mouse and keys do in it."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QMenu, QStyleOptionViewItem, QTreeView, QWidget

from editor.clipboard import copy_text, pasted_text
from editor.grid.commands import GridCommands, Refusal, is_editable
from editor.grid.delegate import GridDelegate, sentence
from editor.grid.editors import TextEditor, starting_text
from editor.grid.model import NAME, VALUE, GridModel, Index
from editor.grid.painting import ADD, RESET, buttons, paint_row
from editor.grid.row import GridRow, Role
from editor.grid.stepping import Value, differing, each_stepped, stepped
from editor.markup import menu_text
from editor.session import Session
from params.net.checks.problems import Problem
from params.schema.fields import Kind
from params.schema.findings import Severity

_PIXELS_PER_STEP = 10
_DEEPEST_FILTERED = 5
_Key = Qt.Key


def _settings_in(row: GridRow) -> list[GridRow]:
    """The row if the file sets it or, for a heading, those under it that the file sets."""
    rows = row.children if row.role is Role.HEADING else [row]
    return [row for row in rows if row.is_set]


class GridView(QTreeView):
    current_row_changed = Signal()

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self.rows = GridModel(session, self)
        self.editing = GridCommands(session)
        self.delegate = GridDelegate(session, self.rows, self.editing, self)
        self._opened: dict[tuple[str, ...], bool] = {}  # the user's own choices
        self._arranging = False
        self._filter = ""
        self._press: tuple[GridRow, QPoint, Value] | None = None
        self._dragged_to: Value | None = None
        self.setAccessibleName("Properties")
        self.setModel(self.rows)
        self.setItemDelegate(self.delegate)
        self.setHeaderHidden(True)
        self.setFrameShape(QTreeView.Shape.NoFrame)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setMouseTracking(True)
        self.setExpandsOnDoubleClick(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.expanded.connect(self._remember_opening)
        self.collapsed.connect(self._remember_opening)
        session.changed.connect(self.refresh)
        session.selection_changed.connect(self.refresh)
        session.revealed.connect(self._reveal)
        session.commit_requested.connect(self._end_drag)
        self.refresh()

    @property
    def current_row(self) -> GridRow | None:
        return self.rows.row_at(self.currentIndex()) if self.currentIndex().isValid() else None

    def refresh(self) -> None:
        before = self.current_row
        changed = self.rows.refresh()
        if before is not self.current_row:
            self.setCurrentIndex(QModelIndex())  # Qt would move on to some neighbour of a row that is gone
            self._session.focus_field(())
        if changed is None or self._filter:
            self._arrange()
            self.viewport().update()
        for row in changed or ():
            self.viewport().update(self._line(self.visualRect(self.rows.index_of(row))))
        self.current_row_changed.emit()

    def set_filter(self, text: str) -> None:
        self._filter = text.strip().lower()
        self._arrange()

    def visible_rows(self, above: GridRow | None = None) -> Iterator[GridRow]:
        for row in (above or self.rows.root).children:
            if not self.isRowHidden(row.position, self.rows.index_of(above or self.rows.root)):
                yield row
                if self.isExpanded(self.rows.index_of(row)):
                    yield from self.visible_rows(row)

    def go_to(self, row: GridRow) -> None:
        self.setCurrentIndex(self.rows.index_of(row, VALUE))
        self.scrollTo(self.rows.index_of(row))

    def _arrange(self) -> None:
        self._arranging = True
        self._arrange_below(self.rows.root, not self._filter, 0)
        self._arranging = False
        if self._filter and self.current_row and self.current_row not in self.visible_rows():
            self.setCurrentIndex(QModelIndex())  # keys must not change a row that is hidden

    def _split_by_filter(self, row: GridRow) -> tuple[list[GridRow], list[GridRow]]:
        """The parts of `row` that the filter shows whole, and those that it hides."""
        shown: list[GridRow] = []
        hidden: list[GridRow] = []
        index = self.rows.index_of(row)
        if self._filter and "children" in vars(row):  # rows that were never built are not hidden
            for child in row.children:
                below: tuple[list[GridRow], list[GridRow]] = ([], _settings_in(child))
                if not self.isRowHidden(child.position, index):
                    below = self._split_by_filter(child)
                shown += below[0]
                hidden += below[1]
        return (shown, hidden) if hidden else (_settings_in(row), [])

    def _arrange_below(self, above: GridRow, all_shown: bool, depth: int) -> bool:
        """Open and hide rows as the filter and the user want. Returns whether any matches the filter."""
        any_match, parent = False, self.rows.index_of(above)
        for row in above.children:
            match = (
                all_shown
                or self._filter in row.label.lower()
                or (row.is_set and not row.build and self._filter in row.text.lower())
            )
            opened = row.build is not None and self._opened.get(row.address, row.opens)
            opened |= row.role is Role.HEADING and match and not all_shown
            if row.build and not match and depth < _DEEPEST_FILTERED:
                opened = match = self._arrange_below(row, False, depth + 1)
            elif opened or "children" in vars(row):
                self._arrange_below(row, True, depth + 1)
            if self.isRowHidden(row.position, parent) == match:
                self.setRowHidden(row.position, parent, not match)
            if row.build:
                self.setExpanded(self.rows.index_of(row), opened)
            any_match |= match
        return any_match

    def _remember_opening(self, index: QModelIndex) -> None:
        if not self._arranging:
            row = self.rows.row_at(index)
            self._opened[row.address] = self.isExpanded(index)
            if not self._filter:
                self._arrange()

    def _reveal(self, problem: Problem) -> None:
        row = self.rows.root
        while inner := next(
            (child for child in row.children if problem in self.rows.problems_of(child)), None
        ):
            row = inner
            if row.scalar:
                break
        if row.parent:
            self.go_to(row)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        self._session.focus_field(self.rows.row_at(current).path)
        self.current_row_changed.emit()

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, expanded = self.rows.row_at(index), self.isExpanded(index)
        found = {problem.severity for problem in self.rows.problems_of(row, with_children=not expanded)}
        severity = next((level for level in (Severity.ERROR, Severity.WARNING) if level in found), None)
        name_left = self.indentation() * len(row.address) + 2
        paint_row(
            painter,
            row,
            self._line(option.rect),
            name_left,
            self.columnWidth(NAME),
            current=row is self.current_row,
            expanded=expanded,
            severity=severity,
        )

    def _line(self, cell: QRect) -> QRect:
        return QRect(0, cell.top(), self.viewport().width(), cell.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.setColumnWidth(NAME, self.viewport().width() // 2)

    def _button_at(self, point: QPoint) -> str | None:
        if not (index := self.indexAt(point)).isValid():
            return None
        row = self.rows.row_at(index)
        places = buttons(row, self._line(self.visualRect(index)), row is self.current_row)
        return next((sign for sign, place in places.items() if place.contains(point)), None)

    def _number_at(self, point: QPoint) -> GridRow | None:
        row = self.rows.row_at(self.indexAt(point))
        return (
            row
            if row.scalar and row.scalar.kind in (Kind.INT, Kind.FLOAT) and not self._button_at(point)
            else None
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.delegate.settle()
        point = event.position().toPoint()
        index, button = self.indexAt(point), self._button_at(point)
        if not index.isValid():
            return
        row = self.rows.row_at(index)
        self.setFocus()
        self.setCurrentIndex(self.rows.index_of(row, VALUE))
        if event.button() != Qt.MouseButton.LeftButton:
            return
        on_arrow = point.x() < self.indentation() * len(row.address) + 4
        if button:
            (self.delete if button == RESET else self.add_element)()
        elif row.build and (on_arrow or not is_editable(row)):
            self.setExpanded(self.rows.index_of(row), not self.isExpanded(self.rows.index_of(row)))
        else:
            self._press = row, point, self.editing.own_values(row) or starting_text(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        row = self.rows.row_at(self.indexAt(event.position().toPoint()))
        if is_editable(row) and event.position().x() < self.columnWidth(NAME) and not row.build:
            self.edit_current()
        elif not self._button_at(event.position().toPoint()):
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._press is None:
            draggable = self._number_at(point) and point.x() >= self.columnWidth(NAME)
            self.viewport().setCursor(
                Qt.CursorShape.SizeHorCursor if draggable else Qt.CursorShape.ArrowCursor
            )
            return
        row, start, given = self._press
        steps = int((point.x() - start.x()) / _PIXELS_PER_STEP)
        if (
            row.scalar
            and row.scalar.kind in (Kind.INT, Kind.FLOAT)
            and (steps or self._dragged_to is not None)
        ):
            value: Value
            if isinstance(given, str):
                value = stepped(row.scalar, given, steps) if steps else given
            else:
                value = differing(each_stepped(row.scalar, given, steps), given)
            if value != self._dragged_to and self._attempt(
                lambda: self.editing.preview_edits(row, None if value == given else value)
            ):
                self._dragged_to = value

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = (
            self._press is not None
            and self._dragged_to is None
            and self._press[1].x() >= self.columnWidth(NAME)
        )
        self._end_drag()
        if clicked:
            self.edit_current()

    def _end_drag(self) -> None:
        press, value = self._press, self._dragged_to
        self._press = self._dragged_to = None
        if press and value is not None and value != press[2]:
            self.editing.commit(press[0], value)

    def edit_current(self, typed: str = "") -> None:
        row = self.current_row
        if row is None or not is_editable(row):
            if row and row.role is Role.LIST and not row.is_set and not typed:
                self.add_element()
            elif row and row.build and not typed:
                self.setExpanded(self.rows.index_of(row), not self.isExpanded(self.rows.index_of(row)))
        elif row.scalar and row.scalar.kind is Kind.BOOL:
            if not typed:
                self._attempt(lambda: self.editing.commit(row, "false" if row.text == "true" else "true"))
        else:
            self.setCurrentIndex(self.rows.index_of(row, VALUE))
            self.edit(self.currentIndex())
            if typed and isinstance(self.delegate.editor, TextEditor):
                self.delegate.editor.take(typed)

    def closeEditor(self, editor: QWidget, hint: GridDelegate.EndEditHint) -> None:
        super().closeEditor(editor, GridDelegate.EndEditHint.NoHint)
        if hint in (GridDelegate.EndEditHint.EditNextItem, GridDelegate.EndEditHint.EditPreviousItem):
            rows = list(self.visible_rows())[:: 1 if hint == GridDelegate.EndEditHint.EditNextItem else -1]
            later = rows[rows.index(self.current_row) + 1 :] if self.current_row in rows else []
            if following := next(filter(is_editable, later), None):
                self.go_to(following)

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.key() == _Key.Key_F2
        ):
            event.accept()  # here it edits a field; elsewhere it renames the layer
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row, alt = (
            event.key(),
            self.current_row,
            bool(event.modifiers() & Qt.KeyboardModifier.AltModifier),
        )
        if key == _Key.Key_Escape and self._press:
            self._press = self._dragged_to = None
            self._session.preview_edits(())
        elif self.delegate.editor or self._press:
            event.ignore()
        elif key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_F2, _Key.Key_Space):
            self.edit_current()
        elif key in (_Key.Key_Delete, _Key.Key_Backspace):
            self.delete()
        elif key == _Key.Key_Insert or (event.text() == ADD and row is not None and row.role is Role.LIST):
            self.add_element()
        elif alt and key in (_Key.Key_Up, _Key.Key_Down):
            self._move(-1 if key == _Key.Key_Up else 1)
        elif key in (_Key.Key_Left, _Key.Key_Right) and row:
            self._fold(row, key == _Key.Key_Right)
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        elif event.text().strip() and event.text().isprintable() and not alt:
            self.edit_current(event.text())
        else:
            super().keyPressEvent(event)

    def _fold(self, row: GridRow, opening: bool) -> None:
        index = self.rows.index_of(row)
        if row.build and self.isExpanded(index) != opening:
            self.setExpanded(index, opening)
        elif not opening and row.parent and row.parent.parent:
            self.go_to(row.parent)

    def _attempt(self, change: Callable[[], object]) -> bool:
        try:
            change()
        except Refusal as refusal:
            self._session.status_message.emit(sentence(refusal))
            return False
        return True

    def delete(self) -> None:
        if (row := self.current_row) and row.is_set:
            above = row.parent
            self._attempt(lambda: self.editing.reset(row, self._split_by_filter(row)[0]))
            if self.current_row is None and above and above.parent:
                self.go_to(above)

    def add_element(self) -> None:
        row = self.current_row
        listing = row.parent if row and row.is_element else row
        if (
            listing
            and listing.role is Role.LIST
            and self._attempt(lambda: self.editing.add(listing))
            and listing.children
        ):
            self.expand(self.rows.index_of(listing))
            self.expand(self.rows.index_of(listing.children[-1]))
            self.go_to(listing.children[-1])

    def _move(self, by: int) -> None:
        row = self.current_row
        if (
            row
            and row.is_element
            and row.parent
            and 0 <= (to := row.position + by) < len(row.parent.children)
        ):
            self._attempt(lambda: self.editing.move(row, to))
            self.go_to(row.parent.children[to])

    def copy(self) -> None:
        if row := self.current_row:
            copy_text(self.editing.copied(row, self._split_by_filter(row)[1]))

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        self._attempt(lambda: self.editing.paste(self.current_row, pasted_text()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (row := self.current_row) is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for problem in self.rows.problems_of(row)[:3]:
            for fix in problem.fixes:
                menu.addAction(menu_text(fix.title), partial(self._session.fix, problem, fix))
        menu.addSeparator()
        for title, enabled, action in (
            ("Edit\tEnter", is_editable(row), self.edit_current),
            (f"{'Remove' if row.is_element else 'Reset to Default'}\tDel", row.is_set, self.delete),
            ("Add a Value\tIns", row.role is Role.LIST or row.is_element, self.add_element),
            ("Move Up\tAlt+Up", row.is_element, lambda: self._move(-1)),
            ("Move Down\tAlt+Down", row.is_element, lambda: self._move(1)),
            ("Copy\tCtrl+C", True, self.copy),
            ("Paste\tCtrl+V", True, self.paste),
        ):
            menu.addAction(title, partial(action)).setEnabled(enabled)
        menu.popup(event.globalPos())
