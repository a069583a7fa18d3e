"""Message boxes, file dialogs, the review of a diff and simple forms. None treats its text as HTML."""

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QSyntaxHighlighter
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from editor.markup import plain, plain_label
from editor.theme import theme
from params.syntax.diff import unified_diff
from params.syntax.document import LINE_END

_Buttons = QDialogButtonBox.StandardButton
_MAX_DIFF_LINES = 5_000
_MAX_BULLETED_NOTES = 12


def run(dialog: QDialog) -> int:
    """Show a modal dialog, delete it afterwards, and return its result code."""
    result = dialog.exec()
    dialog.deleteLater()
    return result


def ask(
    parent: QWidget | None,
    text: str,
    choices: Sequence[str],
    detail: str = "",
    icon: Literal["Question", "Information", "Warning"] = "Question",
) -> str:
    """Ask a question and return the chosen button. The first is the default; Escape chooses the last."""
    from PySide6.QtWidgets import QMessageBox

    box = QMessageBox(QMessageBox.Icon[icon], "Netwright", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText("\n\n".join(filter(None, (plain(text), plain(detail)))))
    roles = [
        QMessageBox.ButtonRole.AcceptRole,
        *(QMessageBox.ButtonRole.DestructiveRole for _ in choices[1:-1]),
        QMessageBox.ButtonRole.RejectRole,
    ]
    buttons = [box.addButton(choice, role) for choice, role in zip(choices, roles, strict=False)]
    box.setDefaultButton(buttons[0])
    box.setEscapeButton(buttons[-1])
    run(box)
    return next(
        (choice for choice, button in zip(choices, buttons, strict=True) if button is box.clickedButton()),
        choices[-1],
    )


def show_error(parent: QWidget | None, error: object, detail: str = "") -> None:
    ask(parent, str(error), ["OK"], detail, "Warning")


def choose_file(parent: QWidget, title: str, folder: Path, filters: str) -> Path | None:
    from PySide6.QtWidgets import QFileDialog

    name, _ = QFileDialog.getOpenFileName(parent, title, os.fspath(folder), f"{filters};;All files (*)")
    return Path(name) if name else None


def choose_destination(parent: QWidget, title: str, suggestion: Path, filters: str) -> Path | None:
    from PySide6.QtWidgets import QFileDialog

    dialog = QFileDialog(parent, title, os.fspath(suggestion), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog adds the suffix itself, so that it also asks before overwriting that file.
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.filterSelected.connect(
        lambda kind: dialog.setDefaultSuffix(Path(kind.rstrip(")").split()[-1]).suffix)
    )
    asked_at = time.time()
    if not run(dialog):
        return None
    path = Path(dialog.selectedFiles()[0])
    while _modified_since(path, asked_at):
        asked_at = time.time()
        question = f"{path.name} was changed by another program while the dialog was open. Replace it?"
        if ask(parent, question, ["Replace", "Cancel"]) != "Replace":
            return None
    return path


def file_stem(name: str) -> str:
    """A layer's or blob's name, made fit to suggest as a file's."""
    return re.sub(r"[^\w.-]+", "_", plain(name))[:80]


def _modified_since(path: Path, moment: float) -> bool:
    try:
        return path.is_file() and moment < path.stat().st_mtime <= time.time()
    except OSError:
        return False


def review_diff(
    parent: QWidget,
    title: str,
    notes: Sequence[str],
    before: str,
    after: str,
    choices: Sequence[str],
    default: str = "",
) -> str | None:
    """Show the diff of two texts. Returns the chosen button, or None for Cancel."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(plain(title))
    dialog.resize(min(820, parent.width()), min(620, parent.height()))
    layout = QVBoxLayout(dialog)
    if len(notes) > _MAX_BULLETED_NOTES:
        layout.addWidget(listing := QPlainTextEdit("\n".join(map(plain, notes)), readOnly=True), 1)
        listing.setAccessibleName("Notes")
    elif notes:
        bullet = "• " if len(notes) > 1 else ""
        layout.addWidget(plain_label("\n".join(bullet + plain(note) for note in notes), wrap=True))
    view = QPlainTextEdit(_diff_text(before, after), readOnly=True)
    view.setAccessibleName("Difference")
    view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    _DiffColours(view.document())
    layout.addWidget(view, 3)
    layout.addWidget(buttons := QDialogButtonBox(_Buttons.Cancel))
    for number, choice in enumerate(choices, 1):
        button = QPushButton(choice)
        buttons.addButton(button, QDialogButtonBox.ButtonRole.ActionRole)
        button.clicked.connect(lambda _=False, number=number: dialog.done(number))
        button.setDefault(choice == default)
    buttons.button(_Buttons.Cancel).setDefault(not default)
    buttons.rejected.connect(dialog.reject)
    return choices[number - 1] if (number := run(dialog)) else None


def _diff_text(before: str, after: str) -> str:
    lines = unified_diff(LINE_END.sub("\n", before), LINE_END.sub("\n", after), "").split("\n")[2:]
    if not lines:
        return "The text stays as it is." if before == after else "Only the line endings differ."
    shown = [plain(line.expandtabs(4)) for line in lines[:_MAX_DIFF_LINES]]
    if len(lines) > len(shown):
        shown.append(f"… and {len(lines) - len(shown):,} more lines")
    return "\n".join(shown)


class _DiffColours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        colours = {"+": "#56d364" if theme().dark else "#1a7f37", "-": theme().error, "@": theme().muted}
        if colour := colours.get(text[:1]):
            self.setFormat(0, 2 * len(text), QColor(colour))


class Form(QDialog):
    """A dialog of labelled text fields."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        intro: str,
        lines: Mapping[str, str],
        placeholders: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(420)
        self._layout = QFormLayout(self)
        if intro:
            self._layout.addRow(plain_label(plain(intro), wrap=True))
        self.lines: dict[str, QLineEdit] = {}
        for label, text in lines.items():
            line = self.lines[label] = QLineEdit(plain(text))
            line.setAccessibleName(plain(label))
            line.setPlaceholderText(plain((placeholders or {}).get(label, "")))
            line.selectAll()
            self._layout.addRow(plain_label(plain(label)), line)
        self._reason = plain_label(wrap=True)
        self._reason.setStyleSheet(f"color: {theme().error}")

    def add_option(self, title: str, checked: bool) -> QCheckBox:
        self._layout.addRow(box := QCheckBox(title))
        box.setChecked(checked)
        return box

    def fill(self, accept: Callable[[dict[str, str]], object]) -> bool:
        """Run the dialog, and pass the values to `accept` on OK. Returns False on Cancel.

        If `accept` raises ValueError, the dialog shows the message and stays open.
        """

        def confirm() -> None:
            try:
                accept({label: line.text() for label, line in self.lines.items()})
            except ValueError as error:
                self._reason.setText(plain(str(error)))
            else:
                self.accept()

        self._layout.addRow(self._reason)
        self._layout.addRow(buttons := QDialogButtonBox(_Buttons.Ok | _Buttons.Cancel))
        buttons.accepted.connect(confirm)
        buttons.rejected.connect(self.reject)
        return bool(run(self))
