"""Keys, undo steps, suggestions, and find and replace."""

import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QLineEdit

from params.schema.dialect import Dialect
from tests.editor.source_support import NET, Typist


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("a {\r\n\tb: 1‸\r\n}", "Return", "a {\r\n\tb: 1\r\n\t‸\r\n}"),
        ("a {‸\n    b: 1\n}", "Return", "a {\n    ‸\n    b: 1\n}"),
        ("a {‸}", "Return", "a {\n  ‸\n}"),
        ("# a {‸", "Return", "# a {\n‸"),
        ("a {\n  b: 1‸", "Return }", "a {\n  b: 1\n}‸"),
        ("a {\n  b {\n    c: 1\n  ‸", "}", "a {\n  b {\n    c: 1\n  }‸"),
        ("a {\n\tb: 1\n‸}", "Tab", "a {\n\tb: 1\n\t‸}"),
        ("\ufeffa: 1\r\n\rb: 2\n", "Ctrl+A Tab", "\ufeff  a: 1\r\n\r  b: 2\n‸"),
        ("   a: ‸1", "Shift+Tab", " a: ‸1"),
        ("a: 1 word‸", "Ctrl+Backspace", "a: 1 ‸"),
        ('a: "b‸"', '"', 'a: "b"‸'),
        ('a: ‸"', '"', 'a: "‸"'),
        ("a: 1‸\r\na: 2\r\n", "Return 7 Ctrl+Z", "a: 1‸\r\na: 2\r\n"),
        ("a {\n  b: 1‸\n  c: 2\n}", "Return Ctrl+Z", "a {\n  b: 1‸\n  c: 2\n}"),
        ("‸a: 1", "Backspace", "‸a: 1"),
    ],
)
def test_keys(qtbot, before, keys, after):
    assert Typist(qtbot, before).press(*keys.split()).marked == after


def test_comments_toggle_at_the_shallowest_indent(qtbot):
    text = "  a {\r\n    b: 1\r\n\r\n  }\r\n"
    typist = Typist(qtbot, text).press("Ctrl+A")
    typist.pane.toggle_comment()
    assert typist.text == "  # a {\r\n  #   b: 1\r\n\r\n  # }\r\n"
    typist.pane.toggle_comment()
    assert typist.text == text


def test_escape_then_tab_leaves_the_text(qtbot):
    typist = Typist(qtbot)
    typist.pane.layout().addWidget(other := QLineEdit())
    other.show()
    typist.press("Escape", "Tab")
    assert other.hasFocus()
    assert typist.text == NET
    typist.pane.setFocus()
    assert typist.press("Tab").text == "  " + NET


def test_undo_steps_end_at_a_new_line_a_move_and_a_change_of_direction(qtbot):
    typist = Typist(qtbot, "").type("# one\n# two").press("Backspace", "Backspace", "Home").type("#")
    texts = [typist.press("Ctrl+Z").text for _ in range(4)]
    assert texts == ["# one\n# t", "# one\n# two", "# one", ""]


def test_the_window_gets_the_undo_key(qtbot):
    typist = Typist(qtbot).type("#")
    undo = QAction(typist.pane, shortcut="Ctrl+Z")
    typist.pane.addAction(undo)
    with qtbot.waitSignal(undo.triggered, timeout=500):
        typist.press("Ctrl+Z")
    assert typist.text == "#" + NET


def offered(typist):
    words = typist.named("Suggestions")
    return [words.item(row).text() for row in range(words.count())] if words.isVisible() else []


@pytest.mark.parametrize(
    ("ending", "first", "completed"),
    [
        ("lay‸", "layer", "layer {\n  ‸\n}"),
        ("layer {\n  bot‸", "bottom", 'layer {\n  bottom: "‸"'),
        ('layer { ty‸pe: "ReLU" }', "type", 'layer { type‸: "ReLU" }'),
        ('layer { type: "softm‸ }', "Softmax", 'layer { type: "Softmax"‸ }'),
        ('layer {\n  bottom: ‸\n  top: "x"\n}', "pool", 'layer {\n  bottom: "pool"‸\n  top: "x"\n}'),
        ('layer { bottom: ["pool", "d‸"] }', "data", 'layer { bottom: ["pool", "data"‸] }'),
        ('layer { name: "n" top: ‸', "n", 'layer { name: "n" top: "n"‸'),
        ("layer { pooling_param { pool: av‸", "AVE", "layer { pooling_param { pool: AVE‸"),
        ("force_backward:‸", "true", "force_backward: true‸"),
        ("layers { type: POOL‸ }", "POOLING", "layers { type: POOLING‸ }"),
        ('layer { type: "LRN" _par‸ }', "lrn_param", 'layer { type: "LRN" lrn_param { ‸ } }'),
        ("layer { lrn_param {\n alp‸\nlayer {}", "alpha", "layer { lrn_param {\n alpha: ‸\nlayer {}"),
    ],
)
def test_completion_in_half_typed_text(qtbot, ending, first, completed):
    typist = Typist(qtbot, NET + ending, Dialect.CAFFE)
    typist.pane.complete()
    assert offered(typist)[0] == first
    assert typist.press("Return").marked == NET + completed


@pytest.mark.parametrize("text", ["# lay‸", "unknown { ‸ }", "input_dim: ‸", "name { ‸"])
def test_nothing_is_suggested_where_nothing_is_known(qtbot, text):
    typist = Typist(qtbot, text)
    with qtbot.waitSignal(typist.session.status_message, timeout=500):
        typist.pane.complete()
    assert offered(typist) == []


def test_suggestions_follow_typing_and_lead_from_key_to_value(qtbot):
    typist = Typist(qtbot, NET.replace("size: 2", "size: 2‸")).type("\nstr")
    assert offered(typist) == ["stride", "stride_h", "stride_w"]
    typist.press("Down", "Tab").type("2\nround\n")
    assert offered(typist) == ["CEIL", "FLOOR"]
    words = typist.named("Suggestions")
    typist.click(words.viewport(), words.visualItemRect(words.item(1)).center())
    assert typist.text == NET.replace("size: 2", "size: 2\n    stride_h: 2\n    round_mode: FLOOR")


def test_suggestions_do_not_get_in_the_way_of_typing_a_net_out(qtbot):
    unindented = "\n".join(line.strip() for line in NET.split("\n"))
    assert Typist(qtbot, "").type(unindented).text == NET


def test_find_counts_steps_and_wraps(qtbot):
    typist = Typist(qtbot)
    count = typist.named("Matches")
    typist.pane.find()
    typist.type("pool")
    assert (count.text(), typist.view.selected, typist.session.selection) == ("1 of 5", "pool", (1,))
    typist.press("Return")
    assert (count.text(), typist.view.selected) == ("2 of 5", "Pool")
    typist.press("Shift+Return", "Shift+Return")
    assert count.text() == "5 of 5"
    typist.click(typist.named("Match case"))
    assert count.text() == "4 of 4"
    typist.click(typist.named("Whole words only"))
    assert count.text() == "3 of 3"
    typist.type("(")
    assert count.text() == "No matches"
    typist.press("Escape")
    assert not count.isVisible()
    assert QApplication.focusWidget() is typist.view


def test_replacing_all_is_one_step_and_takes_the_text_literally(qtbot):
    text = "# \udcbe a\r\n# a 😀\r# a\n"
    typist = Typist(qtbot, text)
    typist.pane.replace()
    typist.type("a").press("Tab").type("\\1a\n")
    once = text.replace("a", "\\1a", 1)
    assert typist.text == once
    typist.click(typist.named("Replace all"))
    assert typist.text == once.replace("a", "\\1a")
    typist.session.history.undo()
    assert typist.text == once


@pytest.mark.parametrize(("line", "marked"), [("3", "#a\r\n#b\r‸#c\n#d"), ("99", "#a\r\n#b\r#c\n‸#d")])
def test_go_to_line(qtbot, line, marked):
    typist = Typist(qtbot, marked.replace("‸", ""))
    typist.pane.go_to_line()
    assert typist.type(line + "\n").marked == marked
    assert typist.view.hasFocus()
