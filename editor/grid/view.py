"""What the mouse and the keyboard do in the property grid."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QAbstractItemView, QMenu, QWidget

from editor.clipboard import copy_text, pasted_text
from editor.grid.commands import EDIT_ERRORS, GridCommands, is_editable
from editor.grid.delegate import GridDelegate, error_text
from editor.grid.dragging import ValueDrag
from editor.grid.editors import TextEditor
from editor.grid.model import NAME, VALUE
from editor.grid.painting import ADD, RESET
from editor.grid.row import GridRow, Role
from editor.grid.tree import GridTree
from editor.markup import menu_text
from editor.session import Session
from params.schema.fields import Kind

_MAX_PROBLEMS_IN_MENU = 3
_Key = Qt.Key
_Hint = GridDelegate.EndEditHint


class GridView(GridTree):
    """The editable property grid. It turns clicks, drags and keys into `GridCommands` on the current row."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(session, parent)
        self.commands = GridCommands(session)
        self.delegate = GridDelegate(session, self.rows, self.commands, self)
        self._drag: ValueDrag | None = None
        self.setItemDelegate(self.delegate)
        self.setMouseTracking(True)
        self.setExpandsOnDoubleClick(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        session.commit_requested.connect(self._end_drag)
        self.refresh()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.delegate.commit_pending()
        point = event.position().toPoint()
        index, button = self.indexAt(point), self.button_at(point)
        if not index.isValid():
            return
        row = self.rows.row_at(index)
        self.setFocus()
        self.setCurrentIndex(self.rows.index_of(row, VALUE))
        if event.button() != Qt.MouseButton.LeftButton:
            return
        on_arrow = point.x() < self.indent_of(row) + 4
        if button == RESET:
            self.delete()
        elif button == ADD:
            self.add_element()
        elif row.build_children and (on_arrow or not is_editable(row)):
            self.toggle_expanded(row)
        else:
            self._drag = ValueDrag(self.commands, row, point.x())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        row = self.rows.row_at(self.indexAt(point))
        if is_editable(row) and point.x() < self.columnWidth(NAME) and not row.build_children:
            self.edit_current()
        elif not self.button_at(point):
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._drag:
            self._attempt(partial(self._drag.move_to, point.x()))
        elif self._is_on_number(point):
            self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        else:
            self.viewport().setCursor(Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        self._end_drag()
        if drag and not drag.has_moved and drag.start_x >= self.columnWidth(NAME):
            self.edit_current()

    def _is_on_number(self, point: QPoint) -> bool:
        if point.x() < self.columnWidth(NAME) or self.button_at(point):
            return False
        return self.rows.row_at(self.indexAt(point)).number_field is not None

    def _end_drag(self) -> None:
        drag, self._drag = self._drag, None
        if drag:
            drag.commit()

    def edit_current(self, typed: str = "") -> None:
        """Edit the current row, starting with `typed`. A row without a value expands or collapses."""
        row = self.current_row
        if row is None or not is_editable(row):
            if row and row.role is Role.LIST and not row.is_set and not typed:
                self.add_element()
            elif row and row.build_children and not typed:
                self.toggle_expanded(row)
        elif row.scalar_field and row.scalar_field.kind is Kind.BOOL:
            if not typed:
                self._attempt(lambda: self.commands.commit(row, "false" if row.text == "true" else "true"))
        else:
            self.setCurrentIndex(self.rows.index_of(row, VALUE))
            self.edit(self.currentIndex())
            if typed and isinstance(self.delegate.editor, TextEditor):
                self.delegate.editor.enter_text(typed)

    def closeEditor(self, editor: QWidget, hint: GridDelegate.EndEditHint) -> None:
        """After Tab or Shift+Tab, go to the next or the previous row that can be edited."""
        super().closeEditor(editor, _Hint.NoHint)
        if hint not in (_Hint.EditNextItem, _Hint.EditPreviousItem):
            return
        rows = list(self.visible_rows())
        if hint == _Hint.EditPreviousItem:
            rows.reverse()
        later = rows[rows.index(self.current_row) + 1 :] if self.current_row in rows else []
        if following := next(filter(is_editable, later), None):
            self.go_to(following)

    def event(self, event: QEvent) -> bool:
        is_f2 = isinstance(event, QKeyEvent) and event.key() == _Key.Key_F2
        if is_f2 and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()  # here it edits a field; elsewhere it renames the layer
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row = event.key(), self.current_row
        alt = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
        if key == _Key.Key_Escape and self._drag:
            self._drag = None
            self._session.preview_edits(())
        elif self.delegate.editor or self._drag:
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
            self._expand_or_collapse(row, key == _Key.Key_Right)
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste()
        elif event.text().strip() and event.text().isprintable() and not alt:
            self.edit_current(event.text())
        else:
            super().keyPressEvent(event)

    def _expand_or_collapse(self, row: GridRow, expand: bool) -> None:
        index = self.rows.index_of(row)
        if row.build_children and self.isExpanded(index) != expand:
            self.setExpanded(index, expand)
        elif not expand and row.parent and row.parent.parent:
            self.go_to(row.parent)

    def _attempt(self, change: Callable[[], object]) -> bool:
        """Make a change, or say in the status bar why it cannot be made. Returns whether it was made."""
        try:
            change()
        except EDIT_ERRORS as error:
            self._session.status_message.emit(error_text(error))
            return False
        return True

    def delete(self) -> None:
        """Reset the current row to its default, leaving alone what the filter hides."""
        if (row := self.current_row) and row.is_set:
            above = row.parent
            shown, _ = self.visibility.split_by_filter(row)
            self._attempt(lambda: self.commands.reset(row, shown))
            if self.current_row is None and above and above.parent:
                self.go_to(above)

    def add_element(self) -> None:
        row = self.current_row
        list_row = row.parent if row and row.is_element else row
        if list_row is None or list_row.role is not Role.LIST:
            return
        if self._attempt(lambda: self.commands.add(list_row)) and list_row.children:
            self.expand(self.rows.index_of(list_row))
            self.expand(self.rows.index_of(list_row.children[-1]))
            self.go_to(list_row.children[-1])

    def _move(self, by: int) -> None:
        row = self.current_row
        if row is None or row.parent is None or not row.is_element:
            return
        position = row.position + by
        if 0 <= position < len(row.parent.children):
            self._attempt(lambda: self.commands.move(row, position))
            self.go_to(row.parent.children[position])

    def copy(self) -> None:
        if row := self.current_row:
            _, hidden = self.visibility.split_by_filter(row)
            copy_text(self.commands.clipboard_text(row, hidden))

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        self._attempt(lambda: self.commands.paste(self.current_row, pasted_text()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (row := self.current_row) is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for problem in self.rows.problems_of(row)[:_MAX_PROBLEMS_IN_MENU]:
            for fix in problem.fixes:
                menu.addAction(menu_text(fix.title), partial(self._session.fix, problem, fix))
        menu.addSeparator()
        for title, enabled, action in (
            ("Edit\tEnter", is_editable(row), self.edit_current),
            (f"{'Remove' if row.is_element else 'Reset to Default'}\tDel", row.is_set, self.delete),
            ("Add Value\tIns", row.role is Role.LIST or row.is_element, self.add_element),
            ("Move Up\tAlt+Up", row.is_element, lambda: self._move(-1)),
            ("Move Down\tAlt+Down", row.is_element, lambda: self._move(1)),
            ("Copy\tCtrl+C", True, self.copy),
            ("Paste\tCtrl+V", True, self.paste),
        ):
            menu.addAction(title, partial(action)).setEnabled(enabled)
        menu.popup(event.globalPos())
