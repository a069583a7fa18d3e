"""One editor for each kind of field. Each emits for the user's input only, never on a refresh."""

import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QFileDialog, QLineEdit, QStyle, QWidget

from editor.grid.row import MIXED, GridRow
from editor.grid.stepping import Value, ValuesByLayer, changed_values, each_stepped, stepped
from editor.markup import plain, tooltip
from params.schema.fields import Field, Kind
from params.schema.reference import NOT_SET

_STEPS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1, Qt.Key.Key_PageUp: 10, Qt.Key.Key_PageDown: -10}
_MAX_PLACEHOLDER_VALUES = 20  # more than the box has room for


def initial_text(row: GridRow) -> str:
    return "" if row.text == MIXED or (row.text == NOT_SET and not row.is_set) else row.text


class TextEditor(QLineEdit):
    """Edits a value as text. It emits `changing` for each input, and `accepted` when the edit is done."""

    changing = Signal(object)  # a Value
    accepted = Signal()

    def __init__(self, row: GridRow, parent: QWidget) -> None:
        super().__init__(parent)
        self.setMaxLength(2**30)
        self._original = initial_text(row)
        self._shown = self._original if self._original.isprintable() else plain(self._original)
        self.setText(self._shown)
        self.modified = False
        self.textEdited.connect(self.enter_text)

    def enter_text(self, text: str) -> None:
        """Treat `text` as the user's input."""
        if text != self.text():
            self.setText(text)
        self.modified = True
        self.changing.emit(self.value())

    def value(self) -> Value:
        # Unprintable characters are shown as escapes, so unchanged text stands for the original.
        return self._original if self.text() == self._shown else self.text()

    def suggest(self, words: Sequence[str]) -> None:
        completer = QCompleter([word for word in words if word.isprintable()], self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.activated[QModelIndex].connect(self._completed)  # type: ignore[index]
        self.setCompleter(completer)

    def _completed(self, index: QModelIndex) -> None:
        self.enter_text(index.data())
        self.accepted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and (completer := self.completer()):
            completer.setCompletionPrefix(self.text() if self.modified else "")
            completer.complete()
        elif event.key() not in _STEPS:
            super().keyPressEvent(event)


class NumberEditor(TextEditor):
    """Edits a number, which the arrow keys and the wheel also step.

    Where the selected layers differ, the box is empty, and a step moves each from its own value.
    """

    def __init__(self, row: GridRow, field: Field, values_by_layer: ValuesByLayer, parent: QWidget) -> None:
        super().__init__(row, parent)
        self._field = field
        self._wheel_delta = 0
        self._start = self._values_by_layer = values_by_layer
        self._update_placeholder()

    def value(self) -> Value:
        if self._start and not self.text().strip():
            return changed_values(self._values_by_layer, self._start)
        return super().value()

    def _update_placeholder(self) -> None:
        texts = list(dict.fromkeys(self._values_by_layer.values()))
        self.setPlaceholderText(plain(", ".join(texts[:_MAX_PLACEHOLDER_VALUES])))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if steps := _STEPS.get(Qt.Key(event.key())):
            self._step(steps)
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel_delta += event.angleDelta().y()
        if steps := int(self._wheel_delta / 120):
            self._wheel_delta -= 120 * steps
            self._step(steps)
        event.accept()

    def _step(self, steps: int) -> None:
        if self._start and not self.text().strip():
            self._values_by_layer = each_stepped(self._field, self._values_by_layer, steps)
            self._update_placeholder()
            self.enter_text("")
        else:
            self.enter_text(stepped(self._field, self.text().strip(), steps))
            self.selectAll()


class PathEditor(TextEditor):
    """Edits a file's path, with a Browse button. A file under the net's folder gets a relative path."""

    def __init__(self, row: GridRow, folder: Path | None, parent: QWidget) -> None:
        super().__init__(row, parent)
        self._folder = folder
        self.browsing = False
        browse = self.addAction(
            self.style().standardIcon(QStyle.StandardPixmap.SP_DirOpenIcon),
            QLineEdit.ActionPosition.TrailingPosition,
        )
        browse.setText("Browse")
        browse.setToolTip("Choose a file (Alt+Down)")
        browse.setShortcut("Alt+Down")
        browse.triggered.connect(self._browse)

    def _browse(self) -> None:
        self.browsing = True
        name, _ = QFileDialog.getOpenFileName(self.window(), "Choose a File", os.fspath(self._folder or ""))
        self.browsing = False
        if name:
            path = Path(name)
            if self._folder and path.is_relative_to(self._folder):
                path = path.relative_to(self._folder)
            self.enter_text(path.as_posix())
            self.accepted.emit()


class ChoiceEditor(QComboBox):
    """Edits an enum in a drop-down list, and previews the highlighted entry."""

    changing = Signal(str)
    accepted = Signal()

    def __init__(self, row: GridRow, field: Field, parent: QWidget) -> None:
        super().__init__(parent)
        self.modified = False
        self.setMaxVisibleItems(16)
        if row.text == MIXED:  # the list opens on this entry, which leaves each layer as it is
            self.addItem(MIXED, "")
        for index, option in enumerate(field.options, self.count()):
            self.addItem(plain(option.spellings[0]), option.spellings[0])
            self.setItemData(index, tooltip(option.description or option.name), Qt.ItemDataRole.ToolTipRole)
        self._initial_index = self.findData(initial_text(row))
        self.setCurrentIndex(self._initial_index)
        self.highlighted.connect(self._preview_entry)
        self.activated.connect(self._activated)
        self._popup_opened = False
        self._previewed: int | None = None
        self.view().installEventFilter(self)
        QTimer.singleShot(0, self, self.showPopup)

    def value(self) -> str:
        return str(self.currentData() or "")

    def _preview_entry(self, index: int) -> None:
        # Ignore the highlight that the list sets by itself as it opens.
        if self._popup_opened or index != max(self._initial_index, 0):
            self._previewed = index
            self.changing.emit(self.itemData(index))
        self._popup_opened = True

    def _activated(self) -> None:
        self.modified = True
        self.accepted.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A list that closes without a choice ends the edit. A choice is signalled right after this.
        if event.type() == QEvent.Type.Hide:
            QTimer.singleShot(0, self, self.accepted.emit)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._pass_to_window(event)
        return False

    def _pass_to_window(self, event: QKeyEvent) -> bool:
        """Run a shortcut such as Ctrl+S, which the open list would swallow. Commit the preview first."""
        keys, actions = QKeySequence(event.keyCombination()), self.window().findChildren(QAction)
        action = next((action for action in actions if keys in action.shortcuts()), None)
        if action is None or not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        self.hidePopup()
        if self._previewed is not None:
            self.setCurrentIndex(self._previewed)
            self.modified = True
        self.accepted.emit()
        QTimer.singleShot(0, action, action.trigger)
        return True


FieldEditor = TextEditor | ChoiceEditor


def editor_for(
    row: GridRow, folder: Path | None, parent: QWidget, values_by_layer: ValuesByLayer | None = None
) -> FieldEditor | None:
    """The editor that suits a row. None for a boolean, which a click or the space bar toggles."""
    field = row.scalar_field
    if field and field.kind is Kind.BOOL:
        return None
    if field and field.options:
        return ChoiceEditor(row, field, parent)
    if field and row.number_field:
        return NumberEditor(row, field, values_by_layer or {}, parent)
    if field and field.is_path:
        return PathEditor(row, folder, parent)
    return TextEditor(row, parent)
