"""Questions for the user. None of them takes a file's text for HTML."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontDatabase, QSyntaxHighlighter
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QMessageBox,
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
_MOST_DIFF_LINES = 5_000
_MOST_NOTES = 12


def run(dialog: QDialog) -> int:
    result = dialog.exec()
    dialog.deleteLater()
    return result


def ask(
    parent: QWidget | None,
    text: str,
    choices: Sequence[str],
    detail: str = "",
    icon: QMessageBox.Icon = QMessageBox.Icon.Question,
) -> str:
    """The choice that was taken. The first is the default, and Escape takes the last."""
    box = QMessageBox(icon, "Netwright", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText("\n\n".join(filter(None, (plain(text), plain(detail)))))
    roles = [
        QMessageBox.ButtonRole.AcceptRole,
        *[QMessageBox.ButtonRole.DestructiveRole] * (len(choices) - 2),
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


def complain(parent: QWidget | None, error: object, detail: str = "") -> None:
    ask(parent, str(error), ["OK"], detail, QMessageBox.Icon.Warning)


def choose_file(parent: QWidget, title: str, near: Path | None, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(
        parent, title, os.fspath(near.parent) if near else "", f"{kinds};;All files (*)"
    )
    return Path(name) if name else None


def choose_destination(parent: QWidget, title: str, suggestion: Path, kinds: str) -> Path | None:
    dialog = QFileDialog(parent, title, os.fspath(suggestion), kinds)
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
        question = f"{path.name} was changed by another program while you were choosing."
        if ask(parent, question, ["Replace", "Cancel"]) != "Replace":
            return None
    return path


def _modified_since(path: Path, moment: float) -> bool:
    try:
        return path.is_file() and moment < path.stat().st_mtime <= time.time()
    except OSError:
        return False


def review(
    parent: QWidget,
    title: str,
    notes: Sequence[str],
    before: str,
    after: str,
    choices: Sequence[str],
    default: str = "",
) -> str | None:
    """Show a difference and let the user choose. None is Cancel."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(plain(title))
    dialog.resize(min(820, parent.width()), min(620, parent.height()))
    layout = QVBoxLayout(dialog)
    if len(notes) > _MOST_NOTES:
        layout.addWidget(listing := QPlainTextEdit("\n".join(map(plain, notes)), readOnly=True), 1)
        listing.setAccessibleName("Notes")
    elif notes:
        layout.addWidget(
            plain_label("\n".join("• " * (len(notes) > 1) + plain(note) for note in notes), wrap=True)
        )
    lines = unified_diff(LINE_END.sub("\n", before), LINE_END.sub("\n", after), "").split("\n")[2:] or [
        "Only line ends differ."
    ]
    more = [f"… and {len(lines) - _MOST_DIFF_LINES:,} more lines"] * (len(lines) > _MOST_DIFF_LINES)
    view = QPlainTextEdit(
        "\n".join([*(plain(line.expandtabs(4)) for line in lines[:_MOST_DIFF_LINES]), *more]), readOnly=True
    )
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


class _DiffColours(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        colours = {"+": "#56d364" if theme().dark else "#1a7f37", "-": theme().error, "@": theme().muted}
        if colour := colours.get(text[:1]):
            self.setFormat(0, 2 * len(text), QColor(colour))


class Form(QDialog):
    """A few lines to fill in. It stays open, with the reason, while `take` raises ValueError."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        lead: str,
        lines: Mapping[str, str],
        hints: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(420)
        self._layout = QFormLayout(self)
        if lead:
            self._layout.addRow(plain_label(plain(lead), wrap=True))
        self.lines: dict[str, QLineEdit] = {}
        for label, text in lines.items():
            line = self.lines[label] = QLineEdit(plain(text))
            line.setAccessibleName(plain(label))
            line.setPlaceholderText(plain((hints or {}).get(label, "")))
            line.selectAll()
            self._layout.addRow(plain_label(plain(label)), line)
        self._reason = plain_label(wrap=True)
        self._reason.setStyleSheet(f"color: {theme().error}")

    def add_option(self, title: str, checked: bool) -> QCheckBox:
        self._layout.addRow(box := QCheckBox(title))
        box.setChecked(checked)
        return box

    def fill(self, take: Callable[[dict[str, str]], object]) -> bool:
        def confirm() -> None:
            try:
                take({label: line.text() for label, line in self.lines.items()})
            except ValueError as error:
                self._reason.setText(plain(str(error)))
            else:
                self.accept()

        self._layout.addRow(self._reason)
        self._layout.addRow(buttons := QDialogButtonBox(_Buttons.Ok | _Buttons.Cancel))
        buttons.accepted.connect(confirm)
        buttons.rejected.connect(self.reject)
        return bool(run(self))
