"""Editing one value in place: each change is previewed, and at the end committed or cancelled."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from editor.grid.commands import EDIT_ERRORS, GridCommands
from editor.grid.editors import FieldEditor, PathEditor, TextEditor, editor_for, initial_text
from editor.grid.layout import Part
from editor.grid.model import GridModel, Index
from editor.grid.stepping import Value
from editor.grid.tree import GridTree
from editor.markup import plain, plain_label
from editor.session import Session
from editor.theme import theme

_Hint = QStyledItemDelegate.EndEditHint
_COMMIT_KEYS = {
    Qt.Key.Key_Return: _Hint.NoHint,
    Qt.Key.Key_Enter: _Hint.NoHint,
    Qt.Key.Key_Tab: _Hint.EditNextItem,
    Qt.Key.Key_Backtab: _Hint.EditPreviousItem,
}


def error_text(error: Exception) -> str:
    text = str(error)
    return plain(text if text.endswith((".", "?")) else f"{text}.")


class GridDelegate(QStyledItemDelegate):
    """Opens the editor for a row, previews what is entered, and shows why a value is invalid."""

    def __init__(self, session: Session, model: GridModel, commands: GridCommands, view: GridTree) -> None:
        super().__init__(view)
        self._session, self._model, self._commands, self._view = session, model, commands, view
        self.editor: FieldEditor | None = None
        self.part = Part.VALUE  # which box of its row the next editor is for
        self._row = model.root
        self._initial: str | None = None  # the value as the file had it when the edit began
        self.error_label = plain_label(wrap=True)
        self.error_label.setParent(view.viewport())
        self.error_label.setAccessibleName("Why the value is refused")
        self.error_label.hide()
        session.commit_requested.connect(self.commit_pending)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(80, self._view.fontMetrics().height() + 9)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        row, path = copy(self._view.target(self._model.row_at(index), self.part)), self._session.path
        self._row, self._initial = row, initial_text(row) if row.is_set else None
        self.editor = editor = editor_for(
            row, path.parent if path else None, parent, self._commands.values_by_layer(row)
        )
        editor.setAccessibleName(plain(row.label))
        words = self._commands.suggestions(row) if isinstance(editor, TextEditor) else ()
        editor.changing.connect(partial(self._preview, completions=words))
        editor.accepted.connect(self.commit_pending)
        if words and isinstance(editor, TextEditor):
            editor.suggest(words)
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """The editor starts with the row's value; a refresh must not overwrite what is being typed."""

    def setModelData(self, editor: QWidget, model: object, index: Index) -> None:
        self.commit_pending()

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        parts = self._view.parts_of(self._model.row_at(index))
        editor.setGeometry(parts.get(self.part, option.rect) if self._row.side is not None else option.rect)

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        if editor is self.editor:  # its row is gone
            self.editor = None
            self.error_label.hide()
        super().destroyEditor(editor, index)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        editor = self.editor
        if watched is not editor or editor is None:
            return False
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.cancel()
            event.accept()
            return True
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in _COMMIT_KEYS
        ):
            self._finish(_COMMIT_KEYS[Qt.Key(event.key())])
            return True
        popup_has_focus = QApplication.activePopupWidget() or (
            isinstance(editor, PathEditor) and editor.browsing
        )
        if event.type() == QEvent.Type.FocusOut and not popup_has_focus and editor.isActiveWindow():
            self.commit_pending()
        return False

    def commit_pending(self) -> None:
        """Commit what is being typed. An invalid value is dropped, and the status bar says why."""
        if not self._finish(_Hint.NoHint):
            self._session.status_message.emit(
                f"{plain(self._row.label)} was not changed: {self.error_label.text()}"
            )
            self.cancel()

    def cancel(self) -> None:
        if self.editor is not None:
            self._close(_Hint.NoHint)
            self._session.preview_edits(())

    def _finish(self, hint: QStyledItemDelegate.EndEditHint) -> bool:
        """Commit and close the editor. Returns False, leaving it open, if its value is invalid."""
        editor, row = self.editor, self._row
        if editor is None:
            return True
        if not editor.modified or editor.value() == self._initial:
            self._session.preview_edits(())
            self._close(hint)
            return True
        if not self._preview(editor.value()):
            return False
        self.editor = None  # committing can move the focus, which must not commit again
        try:
            self._commands.commit(row, editor.value())
        except EDIT_ERRORS as error:  # the text could change, but the loaded weights cannot follow
            self.editor = editor
            self._session.preview_edits(())
            self._show_error(error_text(error))
            return False
        self.editor = editor
        self._close(hint)
        return True

    def _close(self, hint: QStyledItemDelegate.EndEditHint) -> None:
        editor, self.editor = self.editor, None
        self.error_label.hide()
        if editor is not None:
            with suppress(RuntimeError):  # the change removed its row, and Qt deleted the editor
                editor.blockSignals(True)  # a late signal must not end the next edit
                self.closeEditor.emit(editor, hint)

    def _preview(self, typed: Value, completions: Sequence[str] = ()) -> bool:
        """Preview a value, and return whether it is valid. Part of a completion shows no error."""
        try:
            self._commands.preview_edits(self._row, None if typed == self._initial else typed)
        except EDIT_ERRORS as error:
            self._session.preview_edits(())
            is_partial_completion = any(str(typed).lower() in word.lower() for word in completions)
            self._show_error("" if is_partial_completion else error_text(error))
            return False
        self._show_error("")
        return True

    def _show_error(self, text: str) -> None:
        editor = self.editor
        if editor is None or not (text or self.error_label.isVisible()):
            return
        editor.setProperty("refused", bool(text))
        editor.style().polish(editor)
        self.error_label.setText(text)
        self.error_label.setVisible(bool(text))
        if text:
            self.error_label.setStyleSheet(
                f"background: {theme().error}; color: {theme().base}; padding: 4px;"
            )
            width = self._view.viewport().width() - 8
            height, below = self.error_label.heightForWidth(width), editor.geometry().bottom() + 1
            top = below if below + height <= self._view.viewport().height() else editor.y() - height
            self.error_label.setGeometry(QRect(4, top, width, height))
            self.error_label.raise_()
