"""The bars above the text: find and replace, and go to line."""

import re
from bisect import bisect_left
from collections.abc import Callable

from PySide6.QtCore import QEvent, QRegularExpression, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QRegularExpressionValidator
from PySide6.QtWidgets import QGridLayout, QLineEdit, QToolButton, QWidget

from editor.markup import plain_label
from editor.source.decorations import DecoratedText
from params.syntax.document import Document
from params.syntax.edits import TextEdit

_RECOUNT_DELAY_MS = 150
_MAX_PREFILL_LENGTH = 200
_FIELD_WIDTH = 340
_RETURN_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _Field(QLineEdit):
    """A bar's input box, which leaves Undo and Redo to the window."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys = QKeySequence.StandardKey
            if event.matches(keys.Undo) or event.matches(keys.Redo):
                return False  # after a replacement these are meant for the net, not for this box
        return super().event(event)


def _field(name: str) -> QLineEdit:
    field = _Field()
    field.setAccessibleName(name)
    field.setPlaceholderText(name)
    field.setMaximumWidth(_FIELD_WIDTH)
    return field


def _button(label: str, name: str, action: Callable[[], object], *, checkable: bool = False) -> QToolButton:
    button = QToolButton()
    button.setText(label)
    button.setAccessibleName(name)
    button.setToolTip(name)
    button.setAutoRaise(True)
    button.setCheckable(checkable)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(action)
    return button


class _Bar(QWidget):
    """A strip of controls above the text, hidden until it is opened. Escape closes it."""

    def __init__(self, text: DecoratedText) -> None:
        super().__init__()
        self.hide()
        self._text = text
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(6, 4, 4, 4)
        self._grid.setSpacing(3)

    def dismiss(self) -> None:
        self._text.setFocus()
        self.hide()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            if event.type() == QEvent.Type.KeyPress:
                self.dismiss()
            event.accept()  # also keeps the key from the window's shortcuts
            return True
        return super().event(event)

    def _add_row(self, *widgets: QWidget) -> None:
        """Lay out an input box, any buttons, a label that takes the spare width, and a Close button."""
        for column, widget in enumerate((*widgets, _button("✕", "Close", self.dismiss))):
            self._grid.addWidget(widget, 0, column)
        self._grid.setColumnStretch(0, 3)
        self._grid.setColumnStretch(len(widgets) - 1, 1)


class LineBar(_Bar):
    """The Go to Line bar."""

    def __init__(self, text: DecoratedText) -> None:
        super().__init__(text)
        self._line = _field("Go to line")
        self._line.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{1,9}"), self))
        self._line.returnPressed.connect(self._go)
        self._range = plain_label(muted=True)
        self._add_row(self._line, self._range)

    def open(self) -> None:
        offset_map = self._text.offset_map
        self._line.setText(str(offset_map.line_at(self._text.caret)))
        self._range.setText(f"Go to a line from 1 to {offset_map.line_count:,}")
        self.show()
        self._line.setFocus()
        self._line.selectAll()

    def _go(self) -> None:
        self.dismiss()
        self._text.go_to(self._text.offset_map.line_start(int(self._line.text())))


class FindBar(_Bar):
    """The find and replace bar. It searches as the user types, and counts the matches."""

    def __init__(self, text: DecoratedText) -> None:
        super().__init__(text)
        self._find_box, self._replacement = _field("Find"), _field("Replace with")
        self._case = _button("Aa", "Match case", self._restart_search, checkable=True)
        self._whole = _button("Word", "Whole words only", self._restart_search, checkable=True)
        self._count = plain_label(muted=True)
        self._count.setAccessibleName("Matches")
        self._count.setIndent(6)
        previous = _button("↑", "Previous match", self.find_previous)
        following = _button("↓", "Next match", self.find_next)
        self._add_row(self._find_box, self._case, self._whole, previous, following, self._count)
        one = _button("Replace", "Replace", self._replace_one)
        every = _button("Replace all", "Replace all", self._replace_all)
        self._replace_widgets = (self._replacement, one, every)
        self._grid.addWidget(self._replacement, 1, 0)
        self._grid.addWidget(one, 1, 1, 1, 2)
        self._grid.addWidget(every, 1, 3, 1, 3, Qt.AlignmentFlag.AlignLeft)
        QWidget.setTabOrder(self._find_box, self._replacement)
        self._found: list[tuple[int, int]] = []
        self._found_in: tuple[Document, re.Pattern[str] | None] | None = None
        # Counting reads the whole file, so it is delayed to keep typing fast.
        self._recount = QTimer(self, singleShot=True, interval=_RECOUNT_DELAY_MS)
        self._recount.timeout.connect(self._update_count)
        self._find_box.textEdited.connect(self._restart_search)
        text.textChanged.connect(self._schedule_count)
        text.navigated.connect(self._schedule_count)

    def open(self, *, replacing: bool = False) -> None:
        selected_text = self._text.selected
        if 0 < len(selected_text) <= _MAX_PREFILL_LENGTH and selected_text.isprintable():
            self._find_box.setText(selected_text)
        self._show_bar(replacing)
        field = self._replacement if replacing and self._find_box.text() else self._find_box
        field.setFocus()
        field.selectAll()

    def find_next(self) -> None:
        start, end = self._text.span
        self._step(start + 1 if end > start else start, 0)

    def find_previous(self) -> None:
        self._step(self._text.span[0], -1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _RETURN_KEYS:
            super().keyPressEvent(event)
        elif self._replacement.hasFocus():
            self._replace_one()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.find_previous()
        else:
            self.find_next()

    def hideEvent(self, event: QHideEvent) -> None:
        self._recount.stop()
        if self.isHidden():
            self._text.search_pattern = None
            self._text.refresh()

    def _show_bar(self, replacing: bool) -> None:
        for widget in self._replace_widgets:
            widget.setVisible(replacing)
        self.show()
        self._read_pattern()

    def _read_pattern(self) -> None:
        pattern = re.escape(self._find_box.text())
        whole = rf"(?<!\w){pattern}(?!\w)" if self._whole.isChecked() else pattern
        flags = re.NOFLAG if self._case.isChecked() else re.IGNORECASE
        self._text.search_pattern = re.compile(whole, flags) if pattern else None
        self._text.refresh()
        self._update_count()

    def _matches(self) -> list[tuple[int, int]]:
        document, pattern = self._text.source, self._text.search_pattern
        if self._found_in != (document, pattern):
            self._found_in = document, pattern
            self._found = list(map(re.Match.span, pattern.finditer(document.text))) if pattern else []
        return self._found

    def _restart_search(self) -> None:
        self._read_pattern()
        if self._find_box.text():
            self._step(self._text.span[0], 0)

    def _step(self, offset: int, shift: int) -> None:
        """Select the first match from `offset` on or, with a `shift` of -1, the match before it."""
        if not self._find_box.text():
            self.open()
            return
        if self.isHidden():
            self._show_bar(replacing=False)
        if matches := self._matches():
            self._text.go_to(*matches[(bisect_left(matches, (offset, 0)) + shift) % len(matches)])
        self._update_count()

    def _selected_match(self) -> int | None:
        matches, span = self._matches(), self._text.span
        index = bisect_left(matches, span)
        return index if matches[index : index + 1] == [span] else None

    def _schedule_count(self) -> None:
        if self.isVisible():
            self._recount.start()

    def _update_count(self) -> None:
        self._recount.stop()
        total, index = len(self._matches()), self._selected_match()
        if index is not None:
            self._count.setText(f"{index + 1:,} of {total:,}")
        elif total:
            self._count.setText("1 match" if total == 1 else f"{total:,} matches")
        else:
            self._count.setText("No matches" if self._find_box.text() else "")

    def _replace_one(self) -> None:
        if self._selected_match() is not None:
            self._text.insert("Replace", self._replacement.text())
        self.find_next()

    def _replace_all(self) -> None:
        self._text.sync_document()
        replacement = self._replacement.text()
        if edits := [TextEdit(start, end, replacement) for start, end in self._matches()]:
            self._text.commit("Replace all", edits)
            self._recount.stop()
            self._count.setText(f"Replaced {len(edits):,}")
