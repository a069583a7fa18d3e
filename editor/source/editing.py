"""The text widget's input. Nothing changes the widget directly: it all becomes edits to the document."""

from collections.abc import Callable, Hashable, Sequence

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import (
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QFocusEvent,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QTextCursor,
)
from PySide6.QtWidgets import QWidget

from editor.clipboard import text_of, with_text
from editor.session import Session
from editor.source import typing_edits
from editor.source.changes import map_offset
from editor.source.colours import UNCOLOURED
from editor.source.view import TextView
from editor.widgets import modifiers_of
from params.syntax.document import LINE_END, Document
from params.syntax.edits import TextEdit, in_order
from params.syntax.style import style_near

_Standard = QKeySequence.StandardKey
_Move = QTextCursor.MoveOperation
_DELETE_MOVES = {
    _Standard.Backspace: _Move.PreviousCharacter,
    _Standard.Delete: _Move.NextCharacter,
    _Standard.DeleteStartOfWord: _Move.PreviousWord,
    _Standard.DeleteEndOfWord: _Move.NextWord,
    _Standard.DeleteEndOfLine: _Move.EndOfBlock,
}
_MODIFIER_KEYS = (Qt.Key.Key_Shift, Qt.Key.Key_Control, Qt.Key.Key_Alt, Qt.Key.Key_Meta)


class EditableText(TextView):
    """Turns typing, pasting, dropping and input methods into edits to the session's document."""

    # The user changed the text here, and the cursor is in its place. It carries the characters typed:
    # empty where some were deleted, and None for any other change.
    edited = Signal(object)

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.session = session
        self.is_editing = False
        self._undo_group = object()  # keystrokes merge into one undo step until this is replaced
        self.navigated.connect(self._end_undo_group)
        self.edit_reverted.connect(self._apply_reverted_edit)

    def sync_document(self) -> Document:
        """Commit any edit pending in another pane, and return the document that edits will apply to."""
        self.session.commit_requested.emit()
        self.session.preview_edits(())
        self.show_document(self.session.committed.document)
        return self.source

    def commit(
        self, title: str, edits: Sequence[TextEdit], caret: int | None = None, typed: str | None = None
    ) -> None:
        """Make edits to the text that `sync_document` gave. Without a caret, the cursor keeps its place."""
        edits = in_order(edits)
        span = (
            (map_offset(self.anchor, edits), map_offset(self.caret, edits))
            if caret is None
            else (caret, caret)
        )
        run: Hashable = None if typed is None else (self._undo_group, title)
        self.is_editing = True
        try:
            self.session.apply(title, edits, run=run)
        finally:
            self.is_editing = False
        self.show_document(self.session.snapshot.document)
        with self.programmatic_change():
            self.set_cursor(*span)
        self.edited.emit(typed)

    def insert(self, title: str, text: str) -> None:
        self._commit_edit(title, typing_edits.insertion(self.sync_document(), *self.span, text))

    def change_lines(self, title: str, change: Callable[[Document, int, int], list[TextEdit]]) -> None:
        self.commit(title, change(self.sync_document(), *self.span))

    def cut(self) -> None:
        if self.textCursor().hasSelection():
            self.copy()
            self.insert("Cut", "")

    def undo(self) -> None:
        self.session.history.undo()

    def redo(self) -> None:
        self.session.history.redo()

    def erase(self, movement: QTextCursor.MoveOperation = _Move.NextCharacter) -> None:
        """Delete the selection or, without one, as far as `movement` would move the cursor."""
        self.sync_document()
        cursor, (start, end) = self.textCursor(), self.span
        # The break between two rows of one long line is no character, so it takes a second move.
        while start == end and cursor.movePosition(movement, QTextCursor.MoveMode.KeepAnchor):
            start, end = map(self.offset_map.offset, (cursor.selectionStart(), cursor.selectionEnd()))
            if movement == _Move.EndOfBlock:
                break
        self._commit_edit("Delete text", TextEdit(start, end), "")

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and (event.matches(_Standard.Undo) or event.matches(_Standard.Redo))
        ):
            event.ignore()  # the window's actions serve every pane
            return False
        return super().event(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.setTabChangesFocus(False)
        super().focusOutEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key not in _MODIFIER_KEYS:
            self.setTabChangesFocus(key == Qt.Key.Key_Escape)  # Escape and then Tab leaves the editor
        if action := self._action_for(event):
            action()
        elif _is_text(event):
            self._type(event.text())
        else:
            super().keyPressEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        composing = event.preeditString()
        if event.commitString() or event.replacementLength() or (composing and self.selected):
            with self.programmatic_change():
                super().inputMethodEvent(QInputMethodEvent())
            document, (start, end) = self.sync_document(), self.span
            if event.replacementLength():
                first = max(self.textCursor().position() + event.replacementStart(), 0)
                start, end = map(self.offset_map.offset, (first, first + event.replacementLength()))
            edit = typing_edits.insertion(document, start, end, event.commitString())
            self._commit_edit("Typing", edit, event.commitString())
        if composing or not self.selected:  # Qt only gets to draw what is still being composed
            with self.programmatic_change():
                super().inputMethodEvent(QInputMethodEvent(composing, event.attributes()))
            self.textCursor().block().setUserState(UNCOLOURED)

    def createMimeDataFromSelection(self) -> QMimeData:
        # Qt's own object: one made in Python would outlive the interpreter on the clipboard.
        data = super().createMimeDataFromSelection()
        data.text()  # it fills itself in on first use, over whatever was set before
        data.clear()
        return with_text(data, self.selected)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if text := text_of(source):
            self.insert("Paste", text)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls():
            event.ignore()  # a file is for the window to open
        else:
            super().dragEnterEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragLeaveEvent(QDragLeaveEvent())  # takes away the mark of where it would land
        document, (start, end) = self.sync_document(), self.span
        at = self.offset_at(event.position().toPoint())
        is_move = event.source() in (self, self.viewport()) and event.dropAction() == Qt.DropAction.MoveAction
        if not (is_move and start <= at <= end):
            edit = typing_edits.insertion(document, at, at, text_of(event.mimeData()))
            removal = [TextEdit(start, end)] if is_move else []
            self.commit("Drop text", [edit, *removal], map_offset(at, removal) + len(edit.text))
        if is_move:
            event.setDropAction(Qt.DropAction.CopyAction)  # or Qt would remove the original once more
        event.accept()
        self.setFocus()

    def _action_for(self, event: QKeyEvent) -> Callable[[], object] | None:
        key, modifiers = event.key(), modifiers_of(event)
        if modifiers in (Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier):
            if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                return self._break_line
            if key == Qt.Key.Key_Backtab or (key == Qt.Key.Key_Tab and modifiers):
                return lambda: self.change_lines("Unindent", typing_edits.unindented)
            if key == Qt.Key.Key_Tab:
                return self._indent
            if key == Qt.Key.Key_Backspace:
                return lambda: self.erase(_Move.PreviousCharacter)
        for standard, action in (
            (_Standard.Cut, self.cut),
            (_Standard.Undo, self.undo),
            (_Standard.Redo, self.redo),
        ):
            if event.matches(standard):
                return action
        movement = next((move for standard, move in _DELETE_MOVES.items() if event.matches(standard)), None)
        return None if movement is None else lambda: self.erase(movement)

    def _type(self, text: str) -> None:
        self._commit_edit("Typing", typing_edits.keystroke(self.sync_document(), *self.span, text), text)

    def _break_line(self) -> None:
        edit, caret = typing_edits.line_break(self.sync_document(), *self.span)
        self._end_undo_group()
        self.commit("Typing", [edit], caret, "\n")

    def _indent(self) -> None:
        if LINE_END.search(self.selected):
            self.change_lines("Indent", typing_edits.indented)
        else:
            self._type(style_near(self.source, self.caret).indent)

    def _commit_edit(self, title: str, edit: TextEdit, typed: str | None = None) -> None:
        self.commit(title, [edit], edit.start + len(edit.text), typed)

    def _apply_reverted_edit(self, edit: TextEdit) -> None:
        """Apply to the document an edit that Qt tried to make in the widget."""
        shown = self.source
        if self.sync_document() is shown:
            self._commit_edit("Edit text", typing_edits.insertion(shown, edit.start, edit.end, edit.text))

    def _end_undo_group(self) -> None:
        self._undo_group = object()


def _is_text(event: QKeyEvent) -> bool:
    """Ctrl makes a key a command, but Ctrl with Alt is AltGr."""
    modifiers = event.modifiers()
    is_command = (
        modifiers & Qt.KeyboardModifier.ControlModifier and not modifiers & Qt.KeyboardModifier.AltModifier
    )
    return event.text() >= " " and event.text() != "\x7f" and not is_command
