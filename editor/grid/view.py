"""What the mouse and the keyboard do in the property grid."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QMenu, QToolTip, QWidget

from editor.clipboard import copy_text, pasted_text
from editor.grid.commands import EDIT_ERRORS, GridCommands
from editor.grid.delegate import GridDelegate, error_text
from editor.grid.dragging import ValueDrag
from editor.grid.editors import ChoiceEditor
from editor.grid.layout import SIDES, Part
from editor.grid.model import NAME, VALUE
from editor.grid.row import MIXED, GridRow, Role
from editor.grid.tree import GridTree
from editor.markup import menu_text
from editor.session import Session

_MAX_PROBLEMS_IN_MENU = 3
_BUTTON_TIPS: dict[Part | None, str] = {
    Part.RESET: "Reset to the default (Del)",
    Part.ADD: "Add a value (Ins)",
    Part.LINK: "Link or unlink the height and the width. You can also type both, as in 3x5.",
}
_Key = Qt.Key
_Hint = GridDelegate.EndEditHint


class GridView(GridTree):
    """The editable property grid. It turns clicks, drags and keys into `GridCommands` on the current row."""

    escaped = Signal()  # Escape was pressed with no edit to cancel
    divider_moved = Signal()  # the user has let go of it

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(session, parent)
        self.commands = GridCommands(session, self)
        self.delegate = GridDelegate(session, self.rows, self.commands, self)
        self._drag: ValueDrag | None = None
        self._pressed_part: Part | None = None
        self._is_moving_divider = False
        self.setItemDelegate(self.delegate)
        self.setMouseTracking(True)
        self.setExpandsOnDoubleClick(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        session.commit_requested.connect(self._end_drag)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        top = self.visualRect(self.currentIndex()).top()
        if self.current_row and not self._drag and 0 <= top < event.oldSize().height():
            self.scrollTo(self.currentIndex())  # a description that grows must not cover its row

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.delegate.commit_pending()
        point, is_left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        index, part = self.indexAt(point), self.part_at(point)
        self._is_moving_divider = is_left and self.is_on_divider(point.x())
        if not index.isValid() or self._is_moving_divider:
            return
        row = self.rows.row_at(index)
        self.setFocus()
        self.setCurrentIndex(self.rows.index_of(row, VALUE))
        if not is_left:
            return
        on_arrow = point.x() < self.indent_of(row) + 4
        if part is Part.RESET:
            self.delete()
        elif part is Part.ADD:
            self.add_element()
        elif part is Part.LINK:
            self.toggle_link()
        elif row.build_children and (on_arrow or not row.is_editable):
            self.toggle_expanded(row)
        else:
            width = self.parts_of(row)[Part.VALUE].width()
            self._drag = ValueDrag(self.commands, self.target(row, part), point.x(), width)
            self._pressed_part = part

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        row = self.rows.row_at(self.indexAt(point))
        is_on_name = self.indent_of(row) + 4 <= point.x() < self.columnWidth(NAME)
        if row.is_editable and is_on_name:
            self.edit_current()
        elif self.part_at(point) not in (Part.RESET, Part.ADD):
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._is_moving_divider:
            self.move_divider(point.x())
        elif self._drag:
            slowly = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._attempt(partial(self._drag.move_to, point.x(), slowly=slowly))
        else:
            self.viewport().setCursor(self._cursor_at(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_moving_divider:
            self._is_moving_divider = False
            self.divider_moved.emit()
        drag = self._drag
        self._end_drag()
        if drag and not drag.has_moved and self._pressed_part:
            self.edit_current(part=self._pressed_part)

    def _cursor_at(self, point: QPoint) -> Qt.CursorShape:
        if self.is_on_divider(point.x()):
            return Qt.CursorShape.SplitHCursor
        part = self.part_at(point)
        if part in (Part.VALUE, *SIDES) and self.rows.row_at(self.indexAt(point)).number_field:
            return Qt.CursorShape.SizeHorCursor
        return Qt.CursorShape.ArrowCursor

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (part := self.part_at(event.pos())) in _BUTTON_TIPS:
            is_removal = part is Part.RESET and self.rows.row_at(self.indexAt(event.pos())).is_element
            QToolTip.showText(event.globalPos(), "Remove (Del)" if is_removal else _BUTTON_TIPS[part], self)
            return True
        return super().viewportEvent(event)

    def _end_drag(self) -> None:
        drag, self._drag = self._drag, None
        if drag:
            drag.commit()

    def edit_current(self, typed: str = "", part: Part = Part.VALUE) -> None:
        """Edit a part of the current row, starting with `typed`. A row with no value opens or closes."""
        row = self.current_row
        if row is None or not row.is_editable:
            if row and row.build_children and not typed:
                self.toggle_expanded(row)
            elif row and row.role is Role.LIST and not typed:
                self.add_element()
        elif row.is_flag and not typed:
            self._attempt(lambda: self.commands.commit(row, "false" if row.text == "true" else "true"))
        else:
            self.go_to(row)
            self.delegate.part = part
            self.edit(self.currentIndex())
            if editor := self.delegate.editor:
                if part is Part.DROP_DOWN or isinstance(editor, ChoiceEditor):
                    editor.show_suggestions()
                if typed:
                    editor.enter_text(typed)

    def toggle_link(self) -> None:
        """Let the current row's height and width differ, or make them equal and keep them so."""
        if (row := self.current_row) is None or not row.sides:
            return
        was_linked, height = self.is_linked(row), row.sides[0]
        self.set_linked(row, not was_linked)
        if not was_linked and not self.is_linked(row):
            heights = self.commands.values_by_layer(height) if height.text == MIXED else height.text
            self._attempt(lambda: self.commands.commit(row, heights))

    def closeEditor(self, editor: QWidget, hint: GridDelegate.EndEditHint) -> None:
        """After Tab or Shift+Tab, go on: from the box of a height to that of its width, or to another row."""
        super().closeEditor(editor, _Hint.NoHint)
        row, forward = self.current_row, hint == _Hint.EditNextItem
        if forward and self.delegate.part is Part.HEIGHT and row and row.sides and not self.is_linked(row):
            self.edit_current(part=Part.WIDTH)
        elif forward or hint == _Hint.EditPreviousItem:
            self._go_to_next_editable(forward)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab goes from one value to the next, and leaves the grid after the last."""
        row = self.current_row
        if self.hasFocus() and row and row.is_editable and self._go_to_next_editable(forward):
            return True
        return super().focusNextPrevChild(forward)

    def _go_to_next_editable(self, forward: bool) -> bool:
        """Go to the next or the previous editable row, and return whether there is one."""
        rows = list(self.visible_rows())
        if not forward:
            rows.reverse()
        later = rows[rows.index(self.current_row) + 1 :] if self.current_row in rows else []
        if following := next((row for row in later if row.is_editable), None):
            self.go_to(following)
        return following is not None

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
        elif key == _Key.Key_Escape:
            self.escaped.emit()
        elif key == _Key.Key_F4 and row and row.has_drop_down:
            self.edit_current(part=Part.DROP_DOWN)
        elif key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_F2, _Key.Key_Space):
            self.edit_current()
        elif key in (_Key.Key_Delete, _Key.Key_Backspace):
            self.delete()
        elif key == _Key.Key_Insert or (event.text() == "+" and row is not None and row.role is Role.LIST):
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
        elif expand and row.build_children:
            self.setCurrentIndex(self.indexBelow(index).siblingAtColumn(VALUE))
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
        if not self._attempt(lambda: self.commands.add(list_row)):
            return
        if written := [child for child in list_row.children if child.is_element and child.is_set]:
            self.expand(self.rows.index_of(list_row))
            self.expand(self.rows.index_of(written[-1]))
            self.go_to(written[-1])

    def revert(self) -> None:
        """Make the current row as it was when the file was last saved."""
        if row := self.current_row:
            self._attempt(lambda: self.commands.revert(row))

    def _move(self, by: int) -> None:
        row = self.current_row
        if row is None or row.parent is None or not row.is_element:
            return
        position = row.position + by
        if row.is_set and 0 <= position < len(row.parent.nodes):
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
        can_revert = bool(row.field) and not row.is_wiring and self.rows.changes.old_text(row) is not None
        for title, enabled, action in (
            ("Edit\tEnter", row.is_editable, self.edit_current),
            (f"{'Remove' if row.is_element else 'Reset to Default'}\tDel", row.is_set, self.delete),
            ("Revert to Saved", can_revert, self.revert),
            ("Unlink Sides" if self.is_linked(row) else "Link Sides", bool(row.sides), self.toggle_link),
            ("Add Value\tIns", row.role is Role.LIST or row.is_element, self.add_element),
            ("Move Up\tAlt+Up", row.is_element, lambda: self._move(-1)),
            ("Move Down\tAlt+Down", row.is_element, lambda: self._move(1)),
            ("Copy\tCtrl+C", True, self.copy),
            ("Paste\tCtrl+V", True, self.paste),
        ):
            menu.addAction(title, partial(action)).setEnabled(enabled)
        menu.popup(event.globalPos())
