"""The life of one edit: each change is tried live, and then it is committed or taken back."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QStyledItemDelegate, QStyleOptionViewItem, QTreeView, QWidget

from editor.grid.commands import GridCommands, Refusal
from editor.grid.editors import FieldEditor, PathEditor, TextEditor, editor_for, starting_text
from editor.grid.model import GridModel, Index
from editor.grid.stepping import Value
from editor.markup import plain, plain_label
from editor.session import Session
from editor.theme import theme

_Hint = QStyledItemDelegate.EndEditHint
_ENDING_KEYS = {
    Qt.Key.Key_Return: _Hint.NoHint,
    Qt.Key.Key_Enter: _Hint.NoHint,
    Qt.Key.Key_Tab: _Hint.EditNextItem,
    Qt.Key.Key_Backtab: _Hint.EditPreviousItem,
}


def sentence(refusal: Exception) -> str:
    text = str(refusal)
    return plain(text if text.endswith((".", "?")) else f"{text}.")


class GridDelegate(QStyledItemDelegate):
    def __init__(self, session: Session, model: GridModel, editing: GridCommands, view: QTreeView) -> None:
        super().__init__(view)
        self._session, self._model, self._editing, self._view = session, model, editing, view
        self.editor: FieldEditor | None = None
        self._row = model.root
        self._given: str | None = None  # the value as the file had it when the edit began
        self.reason = plain_label(wrap=True)
        self.reason.setParent(view.viewport())
        self.reason.setAccessibleName("Why the value is refused")
        self.reason.hide()
        session.commit_requested.connect(self.settle)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(80, self._view.fontMetrics().height() + 9)

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        row, path = self._model.row_at(index), self._session.path
        self._row, self._given = row, starting_text(row) if row.is_set else None
        self.editor = editor = editor_for(
            row, path.parent if path else None, parent, self._editing.own_values(row)
        )
        if editor is not None:
            editor.setAccessibleName(plain(row.label))
            words = self._editing.suggestions(row) if isinstance(editor, TextEditor) else ()
            editor.changing.connect(partial(self._try, completions=words))
            editor.chosen.connect(self.settle)
            if words and isinstance(editor, TextEditor):
                editor.suggest(words)
        return editor  # type: ignore[return-value]

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        """The editor starts with the row's value; a refresh must not overwrite what is being typed."""

    def setModelData(self, editor: QWidget, model: object, index: Index) -> None:
        self.settle()

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        editor.setGeometry(option.rect)

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        if editor is self.editor:  # its row is gone
            self.editor = None
            self.reason.hide()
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
            and event.key() in _ENDING_KEYS
        ):
            self._finish(_ENDING_KEYS[Qt.Key(event.key())])
            return True
        elsewhere = QApplication.activePopupWidget() or (isinstance(editor, PathEditor) and editor.browsing)
        if event.type() == QEvent.Type.FocusOut and not elsewhere and editor.isActiveWindow():
            self.settle()
        return False

    def settle(self) -> None:
        """Commit what is being typed. What cannot be committed is dropped, and the reason told."""
        if not self._finish(_Hint.NoHint):
            self._session.status_message.emit(
                f"{plain(self._row.label)} was left as it was: {self.reason.text()}"
            )
            self.cancel()

    def cancel(self) -> None:
        if self.editor is not None:
            self._close(_Hint.NoHint)
            self._session.preview_edits(())

    def _finish(self, hint: QStyledItemDelegate.EndEditHint) -> bool:
        editor, row = self.editor, self._row
        if editor is None:
            return True
        if not editor.touched or editor.value() == self._given:
            self._session.preview_edits(())
            self._close(hint)
            return True
        if not self._try(editor.value()):
            return False
        self.editor = None  # committing can move the focus, which must not commit again
        self._editing.commit(row, editor.value())
        self.editor = editor
        self._close(hint)
        return True

    def _close(self, hint: QStyledItemDelegate.EndEditHint) -> None:
        editor, self.editor = self.editor, None
        self.reason.hide()
        if editor is not None:
            with suppress(RuntimeError):  # its row went with the change
                self.closeEditor.emit(editor, hint)

    def _try(self, typed: Value, completions: Sequence[str] = ()) -> bool:
        try:
            self._editing.preview_edits(self._row, None if typed == self._given else typed)
        except Refusal as refusal:
            self._session.preview_edits(())
            under_way = any(str(typed).lower() in word.lower() for word in completions)
            self._show_reason("" if under_way else sentence(refusal))
            return False
        self._show_reason("")
        return True

    def _show_reason(self, text: str) -> None:
        editor = self.editor
        if editor is None or not (text or self.reason.isVisible()):
            return
        editor.setProperty("refused", bool(text))
        editor.style().polish(editor)
        self.reason.setText(text)
        self.reason.setVisible(bool(text))
        if text:
            self.reason.setStyleSheet(f"background: {theme().error}; color: {theme().base}; padding: 4px;")
            width = self._view.viewport().width() - 8
            height, below = self.reason.heightForWidth(width), editor.geometry().bottom() + 1
            top = below if below + height <= self._view.viewport().height() else editor.y() - height
            self.reason.setGeometry(QRect(4, top, width, height))
            self.reason.raise_()
