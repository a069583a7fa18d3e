"""One editor for each kind of field. Each emits for the user's input only, never on a refresh."""

import os
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QFileDialog, QLineEdit, QStyle, QWidget

from editor.grid.row import MIXED, GridRow
from editor.grid.stepping import OwnValues, Value, differing, each_stepped, stepped
from editor.markup import plain, tooltip
from params.schema.fields import Field, Kind
from params.schema.reference import NOT_SET

_STEPS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1, Qt.Key.Key_PageUp: 10, Qt.Key.Key_PageDown: -10}
_MOST_LISTED = 20  # more than the box has room for


def starting_text(row: GridRow) -> str:
    return "" if row.text == MIXED or (row.text == NOT_SET and not row.is_set) else row.text


class TextEditor(QLineEdit):
    changing = Signal(object)  # a Value
    chosen = Signal()

    def __init__(self, row: GridRow, parent: QWidget) -> None:
        super().__init__(parent)
        self.setMaxLength(2**30)
        self._original = starting_text(row)
        self._shown = self._original if self._original.isprintable() else plain(self._original)
        self.setText(self._shown)
        self.touched = False
        self.textEdited.connect(self.take)

    def take(self, text: str) -> None:
        """Treat `text` as the user's input."""
        if text != self.text():
            self.setText(text)
        self.touched = True
        self.changing.emit(self.value())

    def value(self) -> Value:
        # What Qt could not hold comes back unharmed unless it was changed.
        return self._original if self.text() == self._shown else self.text()

    def suggest(self, words: Sequence[str]) -> None:
        completer = QCompleter([word for word in words if word.isprintable()], self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.activated[QModelIndex].connect(self._completed)  # type: ignore[index]
        self.setCompleter(completer)

    def _completed(self, index: QModelIndex) -> None:
        self.take(index.data())
        self.chosen.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and (completer := self.completer()):
            completer.setCompletionPrefix(self.text() if self.touched else "")
            completer.complete()
        elif event.key() not in _STEPS:
            super().keyPressEvent(event)


class NumberEditor(TextEditor):
    """Where the layers differ, the box is empty, and a step moves each from its own value."""

    def __init__(self, row: GridRow, field: Field, own_values: OwnValues, parent: QWidget) -> None:
        super().__init__(row, parent)
        self._field = field
        self._wheel_turn = 0
        self._start = self._own_values = own_values
        self._list_own_values()

    def value(self) -> Value:
        if self._start and not self.text().strip():
            return differing(self._own_values, self._start)
        return super().value()

    def _list_own_values(self) -> None:
        texts = list(dict.fromkeys(self._own_values.values()))
        self.setPlaceholderText(plain(", ".join(texts[:_MOST_LISTED])))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if steps := _STEPS.get(Qt.Key(event.key())):
            self._step(steps)
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel_turn += event.angleDelta().y()
        if steps := int(self._wheel_turn / 120):
            self._wheel_turn -= 120 * steps
            self._step(steps)
        event.accept()

    def _step(self, steps: int) -> None:
        if self._start and not self.text().strip():
            self._own_values = each_stepped(self._field, self._own_values, steps)
            self._list_own_values()
            self.take("")
        else:
            self.take(stepped(self._field, self.text().strip(), steps))
            self.selectAll()


class PathEditor(TextEditor):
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
            self.take(
                (
                    path.relative_to(self._folder)
                    if self._folder and path.is_relative_to(self._folder)
                    else path
                ).as_posix()
            )
            self.chosen.emit()


class ChoiceEditor(QComboBox):
    changing = Signal(str)
    chosen = Signal()

    def __init__(self, row: GridRow, field: Field, parent: QWidget) -> None:
        super().__init__(parent)
        self.touched = False
        self.setMaxVisibleItems(16)
        if row.text == MIXED:  # the list opens on this entry, which leaves each layer as it is
            self.addItem(MIXED, "")
        for index, option in enumerate(field.options, self.count()):
            self.addItem(plain(option.spellings[0]), option.spellings[0])
            self.setItemData(index, tooltip(option.description or option.name), Qt.ItemDataRole.ToolTipRole)
        self._first = self.findData(starting_text(row))
        self.setCurrentIndex(self._first)
        self.highlighted.connect(self._passed)
        self.activated.connect(self._activated)
        self._listed = False
        self._tried: int | None = None
        self.view().installEventFilter(self)
        QTimer.singleShot(0, self, self.showPopup)

    def value(self) -> str:
        return str(self.currentData() or "")

    def _passed(self, index: int) -> None:
        # As it opens, the list marks the present choice or, with none, its first.
        if self._listed or index != max(self._first, 0):
            self._tried = index
            self.changing.emit(self.itemData(index))
        self._listed = True

    def _activated(self) -> None:
        self.touched = True
        self.chosen.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A list that closes without a choice ends the edit. A choice is signalled right after this.
        if event.type() == QEvent.Type.Hide:
            QTimer.singleShot(0, self, self.chosen.emit)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._pass_to_window(event)
        return False

    def _pass_to_window(self, event: QKeyEvent) -> bool:
        """An open list would swallow Ctrl+S and the like. The choice on trial counts, as typed text does."""
        keys, actions = QKeySequence(event.keyCombination()), self.window().findChildren(QAction)
        action = next((action for action in actions if keys in action.shortcuts()), None)
        if action is None or not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return False
        self.hidePopup()
        if self._tried is not None:
            self.setCurrentIndex(self._tried)
            self.touched = True
        self.chosen.emit()
        QTimer.singleShot(0, action, action.trigger)
        return True


FieldEditor = TextEditor | ChoiceEditor


def editor_for(
    row: GridRow, folder: Path | None, parent: QWidget, own_values: OwnValues | None = None
) -> FieldEditor | None:
    """None for a flag, which a click or the space bar turns over."""
    field = row.scalar
    if field and field.kind is Kind.BOOL:
        return None
    if field and field.options:
        return ChoiceEditor(row, field, parent)
    if field and field.kind in (Kind.INT, Kind.FLOAT):
        return NumberEditor(row, field, own_values or {}, parent)
    if field and field.is_path:
        return PathEditor(row, folder, parent)
    return TextEditor(row, parent)
