"""Typing changes no byte elsewhere, whatever the file holds."""

import random
import re

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt
from PySide6.QtGui import QDropEvent, QInputMethodEvent
from PySide6.QtWidgets import QApplication

from editor.source import offset_map
from editor.source.offset_map import OffsetMap, utf16_length
from params.files import decode, encode
from params.syntax.edits import TextEdit, apply_edits
from tests.editor.source_support import Typist

AWKWARD = (
    '\ufeffname: "a😀"\r\n# '.encode()
    + "卷积层".encode("gbk")
    + '\rlayer {\n  name: "x\u2028y\u2029"\r\n\ttype:\xa0"ReLU" # \0\ufffd\ufdd0 🙂🙂\r\r\n\n}\r# z'.encode()
)
LINE_END = re.compile(r"\r\n|\r|\n")


class Model:
    """What the keys should do, on a plain string."""

    def __init__(self, text):
        self.text, self.anchor, self.caret = text, 0, 0

    @property
    def span(self):
        return sorted((self.anchor, self.caret))

    def beside(self, step):
        pair = self.text[max(self.caret + step - 1, 0) :][:2] if step > 0 else self.text[: self.caret][-2:]
        return min(max(self.caret + step * (2 if pair == "\r\n" else 1), 0), len(self.text))

    def extend(self, step):
        self.caret = self.beside(step)

    def put(self, new):
        start, end = self.span
        if "\n" in new:
            nearest = LINE_END.search(self.text, end) or LINE_END.search(self.text)
            new = new.replace("\n", nearest[0] if nearest else "\n")
            if self.text[:start].endswith("\r") and new[0] == "\n":
                new = "\r" + new
        self.text = self.text[:start] + new + self.text[end:]
        self.caret = start + len(new)
        self.caret += self.caret > 0 and self.text.startswith("\r\n", self.caret - 1)
        self.anchor = self.caret

    def erase(self, step):
        if self.anchor == self.caret:
            self.extend(step)
        self.put("")

    def break_line(self):
        line = LINE_END.split(self.text[: self.span[0]].removeprefix("\ufeff"))[-1]
        self.put("\n" + re.match(r"[ \t]*", line)[0])


@pytest.mark.parametrize("seed", range(8))
def test_random_keys_do_what_they_do_to_a_plain_string(qtbot, seed):
    chance = random.Random(seed)
    original = AWKWARD.replace(b"{", b"(") * 2  # the model knows nothing of indenting after a brace
    typist, model = Typist(qtbot, decode(original)), Model(decode(original))
    for _ in range(150):
        move = chance.choice(["jump", "type", "type", "select", "Backspace", "Del", "Return", "paste", "cut"])
        if move == "jump":
            at = chance.randrange(len(model.text) + 1)
            model.anchor = model.caret = at - (at > 0 and model.text.startswith("\r\n", at - 1))
            typist.view.set_cursor(model.caret)
        elif move == "type":
            character = chance.choice("7 #:é😀中")
            typist.type(character).press("Escape")  # open suggestions would take a Return
            model.put(character)
        elif move == "select":
            for step in [chance.choice((-1, 1))] * chance.randrange(1, 5):
                typist.press("Shift+Left" if step < 0 else "Shift+Right")
                model.extend(step)
        elif move == "Return":
            typist.press(move)
            model.break_line()
        elif move == "paste":
            QApplication.clipboard().setText("\np\r\nq")
            typist.press("Ctrl+V")
            model.put("\np\nq")
        elif move == "cut":
            typist.press("Ctrl+X")
            model.put("")
        else:
            typist.press(move)
            model.erase(-1 if move == "Backspace" else 1)
        assert (typist.text, typist.view.caret) == (model.text, model.caret), move
        assert typist.view.toPlainText() == OffsetMap(model.text).shown
    history = typist.session.history
    history.setIndex(0)
    assert encode(typist.text) == original
    assert typist.view.toPlainText() == OffsetMap(decode(original)).shown
    history.setIndex(history.count())
    assert typist.text == model.text


@pytest.mark.parametrize("seed", range(6))
def test_the_mirror_follows_any_edit_across_its_pieces(monkeypatch, seed):
    monkeypatch.setattr(offset_map, "MAX_ROW_LENGTH", 12)
    chance = random.Random(seed)

    def scrap(most):
        return "".join(chance.choices("\r\n😀\udcbe a", (2, 2, 2, 1, 2, 9), k=chance.randrange(most)))

    text = scrap(200)
    mirrored = OffsetMap(text)
    shown = mirrored.shown.encode("utf-16-le")
    for _ in range(150):
        start = chance.randrange(len(text) + 1)
        edit = TextEdit(start, min(start + chance.randrange(30), len(text)), scrap(30))
        text = apply_edits(text, [edit])
        if change := mirrored.edit(edit):
            shown = shown[: 2 * change.start] + change.text.encode("utf-16-le") + shown[2 * change.end :]
        assert shown.decode("utf-16-le") == mirrored.shown
        assert mirrored.position(len(text)) == mirrored.length == utf16_length(mirrored.shown)
        starts = [0, *(match.end() for match in LINE_END.finditer(text))]
        assert [mirrored.line_start(line + 1) for line in range(mirrored.line_count)] == starts
        assert list(map(mirrored.line_at, starts)) == list(range(1, len(starts) + 1))
        letters = [at for at, character in enumerate(text) if character == "a"]
        assert all(shown[2 * mirrored.position(at)] == ord("a") for at in letters)
        assert [mirrored.offset(mirrored.position(at)) for at in letters] == letters


def test_cutting_and_pasting_keeps_bytes_that_are_not_utf8(qtbot):
    original = decode(AWKWARD).replace("\r\n", "\n").replace("\r", "\n")
    typist = Typist(qtbot, original).press("Ctrl+A", "Ctrl+X")
    assert typist.text == ""
    assert "x\u2028y" in QApplication.clipboard().text()
    assert typist.press("Ctrl+V").text == original


def test_a_long_line_is_shown_in_rows_that_are_no_line_ends(qtbot):
    line = "input_dim: 1 " * 400
    typist = Typist(qtbot, line).press("Down")
    assert typist.view.blockCount() > typist.view.offset_map.line_count == 1
    at = typist.view.caret
    assert typist.press("Backspace").text == line[: at - 1] + line[at:]
    typist.press("Ctrl+A", "Ctrl+C")
    assert QApplication.clipboard().text() == typist.text


def test_an_input_method_changes_the_text_only_when_it_commits(qtbot):
    typist = Typist(qtbot, "# \udcbe‸\r\n")
    QApplication.sendEvent(typist.view, QInputMethodEvent("juan", []))
    assert typist.view.textCursor().block().layout().preeditAreaText() == "juan"
    assert typist.session.history.count() == 0
    typist.pane.grab()
    commit = QInputMethodEvent()
    commit.setCommitString("卷e")
    QApplication.sendEvent(typist.view, commit)
    commit.setCommitString("é", -1, 1)
    QApplication.sendEvent(typist.view, commit)
    assert typist.marked == "# \udcbe卷é‸\r\n"
    assert typist.view.toPlainText() == "# \ufffd卷é\n"


class DropFromWithin(QDropEvent):
    """A real drag needs a window system, and only a real drag has a source."""

    origin = None

    def source(self):
        return self.origin


@pytest.mark.parametrize(
    ("is_move", "expected"), [(False, "# a \udcbe\r\n# a‸z"), (True, "#  \udcbe\r\n# a‸z")]
)
def test_dropped_text_is_one_step(qtbot, is_move, expected):
    typist = Typist(qtbot, "# a \udcbe\r\n# z")
    typist.view.set_cursor(2, 3)
    data = QMimeData()
    data.setText("a")
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    drop = DropFromWithin(QPointF(typist.point("z")), Qt.DropAction.MoveAction, data, *buttons)
    drop.origin = typist.view.viewport() if is_move else None
    typist.view.dropEvent(drop)
    assert (typist.marked, typist.session.history.count()) == (expected, 1)


def test_an_edit_that_qt_makes_by_itself_reaches_the_document(qtbot):
    typist = Typist(qtbot, "# 😀\udcbe\r\n# ‸\udcbe\r\n")
    typist.view.insertPlainText("a\n# ")
    assert typist.marked == "# 😀\udcbe\r\n# a\r\n# ‸\udcbe\r\n"
    assert typist.view.toPlainText() == OffsetMap(typist.text).shown
