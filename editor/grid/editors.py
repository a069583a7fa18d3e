"""One editor for each kind of field. Each emits for the user's input only, never on a refresh."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QModelIndex, QObject, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QComboBox,
    QCompleter,
    QLineEdit,
    QStyle,
    QWidget,
)

from editor.grid.row import MIXED, GridRow
from editor.grid.stepping import Value, ValuesByLayer, changed_values, each_moved, stepped
from editor.grid.typed import applied_to, is_relative
from editor.markup import plain, tooltip
from editor.theme import theme
from params.schema.fields import Field
from params.schema.reference import NOT_SET

_STEPS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1, Qt.Key.Key_PageUp: 10, Qt.Key.Key_PageDown: -10}
_FLAG_CHOICES = {"false": "Off", "true": "On"}
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_FINISHING_KEYS = (*_ENTER_KEYS, Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
_MAX_PLACEHOLDER_VALUES = 20  # more than the box has room for
_MAX_VISIBLE_CHOICES = 16
_POPUP_MARGIN = 40  # room for a frame and a scroll bar


def initial_text(row: GridRow) -> str:
    return "" if row.text == MIXED or (row.text == NOT_SET and not row.is_set) else row.text


def _is_finishing_key(event: QEvent) -> bool:
    is_press = event.type() == QEvent.Type.KeyPress
    return is_press and isinstance(event, QKeyEvent) and event.key() in _FINISHING_KEYS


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
        self.deselect()  # or the next key would replace a first one that equals the old value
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
        completer.setMaxVisibleItems(_MAX_VISIBLE_CHOICES)
        self.setCompleter(completer)
        if popup := completer.popup():
            popup.setStyleSheet(
                f"QListView {{ border: 1px solid {theme().edge}; }} QListView::item {{ padding: 3px; }}"
            )
            popup.installEventFilter(self)

    def show_suggestions(self) -> None:
        if (completer := self.completer()) and (popup := completer.popup()):
            completer.setCompletionPrefix(self.text() if self.modified else "")
            width = max(self.width(), popup.sizeHintForColumn(0) + _POPUP_MARGIN)
            completer.complete(QRect(0, 0, width, self.height()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Let one press of Enter or Tab both close the list of suggestions and end the edit."""
        if not _is_finishing_key(event) or not isinstance(watched, QAbstractItemView):
            return False
        if chosen := watched.selectionModel().selectedIndexes():
            self.enter_text(chosen[0].data())
        watched.hide()
        QApplication.sendEvent(self, event)
        return True

    def _completed(self, index: QModelIndex) -> None:
        self.enter_text(index.data())
        self.accepted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self.show_suggestions()
        elif event.key() not in _STEPS:
            super().keyPressEvent(event)


class NumberEditor(TextEditor):
    """Edits a number or a list of them, which the arrow keys and the wheel also step.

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
        if not is_relative(self.text()):
            return super().value()
        scale = partial(applied_to, relative=self.text())
        if self._start:
            return changed_values(each_moved(self._start, scale), self._start)
        return scale(self._original)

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
            self._values_by_layer = each_moved(
                self._values_by_layer, partial(stepped, self._field, steps=steps)
            )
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
        from PySide6.QtWidgets import QFileDialog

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
    """Edits an enum or a flag in a drop-down list, and previews the highlighted entry.

    Typing highlights the first entry that is, starts with or contains what was typed.
    """

    changing = Signal(str)
    accepted = Signal()

    def __init__(self, row: GridRow, field: Field, parent: QWidget) -> None:
        super().__init__(parent)
        self.modified = False
        self.setMaxVisibleItems(_MAX_VISIBLE_CHOICES)
        if row.text == MIXED:  # the list opens on this entry, which leaves each layer as it is
            self.addItem(MIXED, "")
        choices = {option.spellings[0]: option.description or option.name for option in field.options}
        for index, (word, meaning) in enumerate((choices or _FLAG_CHOICES).items(), self.count()):
            self.addItem(plain(word), word)
            self.setItemData(index, tooltip(meaning), Qt.ItemDataRole.ToolTipRole)
        self._initial_index = self.findData(initial_text(row))
        self.setCurrentIndex(self._initial_index)
        self._typed = ""
        self._matches_nothing = False
        self._previewed: int | None = None
        self.activated.connect(self._activated)
        self.view().installEventFilter(self)
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + _POPUP_MARGIN)

    def show_suggestions(self) -> None:
        self.showPopup()
        self.highlighted.connect(self._preview_entry)  # only now, since opening highlights an entry too

    def value(self) -> str:
        return self._typed if self._matches_nothing else str(self.currentData() or "")

    def enter_text(self, text: str) -> None:
        """Treat `text` as what the user has typed so far."""
        flags = (Qt.MatchFlag.MatchFixedString, Qt.MatchFlag.MatchStartsWith, Qt.MatchFlag.MatchContains)
        found = [index for flag in flags if (index := self.findData(text, flags=flag)) >= 0]
        index = found[0] if found and text else self._initial_index
        self.view().setCurrentIndex(self.model().index(index, 0))
        if index >= 0:
            self._preview_entry(index)
        self._typed, self._matches_nothing = text, not found
        if not found:
            self.changing.emit(text)

    def _preview_entry(self, index: int) -> None:
        self._typed, self._matches_nothing, self._previewed = "", False, index
        self.changing.emit(self.itemData(index))

    def _activated(self) -> None:
        self.modified, self._matches_nothing = bool(self.currentData()), False
        self.accepted.emit()

    def _take_preview(self) -> None:
        self.hidePopup()
        if self._previewed is not None:
            self.setCurrentIndex(self._previewed)
        self.modified = bool(self.value()) and (self._previewed is not None or self._matches_nothing)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A list that closes without a choice ends the edit. A choice is signalled right after this.
        if event.type() == QEvent.Type.Hide:
            QTimer.singleShot(0, self, self.accepted.emit)
        if not isinstance(event, QKeyEvent):
            return False
        if event.type() == QEvent.Type.ShortcutOverride:  # on which Qt would take Enter as a choice
            return event.key() in _FINISHING_KEYS
        return event.type() == QEvent.Type.KeyPress and self._press_in_list(event)

    def _press_in_list(self, event: QKeyEvent) -> bool:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return self._pass_to_window(event)
        if event.key() in _FINISHING_KEYS:
            if self._initial_index < 0 and self._previewed is None and event.key() in _ENTER_KEYS:
                self._previewed = self.view().currentIndex().row()
            self._take_preview()
            QApplication.sendEvent(self, event)
        elif event.key() == Qt.Key.Key_Backspace:
            self.enter_text(self._typed[:-1])
        elif event.text().strip() and event.text().isprintable():
            self.enter_text(self._typed + event.text())
        else:
            return False
        return True

    def _pass_to_window(self, event: QKeyEvent) -> bool:
        """Run a shortcut such as Ctrl+S, which the open list would swallow. Commit the preview first."""
        keys, actions = QKeySequence(event.keyCombination()), self.window().findChildren(QAction)
        action = next((action for action in actions if keys in action.shortcuts()), None)
        if action is None:
            return False
        self._take_preview()
        self.accepted.emit()
        QTimer.singleShot(0, action, action.trigger)
        return True


FieldEditor = TextEditor | ChoiceEditor


def editor_for(
    row: GridRow, folder: Path | None, parent: QWidget, values_by_layer: ValuesByLayer
) -> FieldEditor:
    """The editor that suits a row."""
    field = row.field
    if field and row.is_switch:
        return ChoiceEditor(row, field, parent)
    if field and (row.number_field or row.takes_several):
        return NumberEditor(row, field, values_by_layer, parent)
    if field and field.is_path:
        return PathEditor(row, folder, parent)
    return TextEditor(row, parent)
