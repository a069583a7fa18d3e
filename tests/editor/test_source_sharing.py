"""The source pane in step with the rest of the window, and what it shows about the text."""

import random

import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QColor, QContextMenuEvent, QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from editor.source.changes import changes
from editor.source.colours import match_colour
from editor.source.tokens import matching_brackets
from editor.theme import theme
from params.rewrites.values import set_fields
from params.syntax.document import Document
from params.syntax.edits import TextEdit, apply_edits
from tests.editor.source_support import NET, Typist, long_net

MISSPELT = NET.replace("kernel_size", "kernel_sise")


def kernel(session, size):
    return set_fields(session.committed, 1, {"pooling_param.kernel_size": size}).edits


def in_view(typist, word):
    return typist.view.viewport().rect().contains(typist.point(word))


def test_changes_elsewhere_keep_the_cursor_and_the_scroll(qtbot):
    typist = Typist(qtbot, long_net(60).replace('"r30"', '"r3‸0"'))
    where = typist.point('"r30"')
    renames = [set_fields(typist.session.committed, layer, {"name": "other"}).edits[0] for layer in (1, 61)]
    typist.session.apply("Elsewhere", [TextEdit(0, 0, "# one\n# two\n"), *renames])
    assert typist.view.toPlainText() == typist.text
    assert '"r3‸0"' in typist.marked
    assert typist.point('"r30"') == where


def test_undo_and_redo_go_to_the_change_but_a_new_step_does_not(qtbot):
    typist = Typist(qtbot, long_net(60) + "‸")
    typist.session.apply("Set", kernel(typist.session, "34"))
    assert typist.marked.endswith("‸")
    assert "kernel_size: 2‸" in typist.press("Ctrl+Z").marked
    assert in_view(typist, "kernel_size")
    assert "kernel_size: 34‸" in typist.press("Ctrl+End", "Ctrl+Shift+Z").marked
    typist.press("Ctrl+Z", "Ctrl+End").session.apply("Set", kernel(typist.session, "5"))
    assert typist.marked.endswith("‸")


def test_a_tried_value_is_shown_and_settled_before_typing(qtbot):
    typist = Typist(qtbot, NET + "‸")
    session = typist.session
    session.preview_edits(edits := kernel(session, "444"))
    assert "kernel_size: 444" in typist.view.toPlainText()
    session.commit_requested.connect(
        lambda: session.snapshot is session.committed or session.apply("Set", edits)
    )
    assert typist.type("#").text == NET.replace("size: 2", "size: 444") + "#"


def test_a_hidden_pane_waits_and_then_catches_up(qtbot):
    typist = Typist(qtbot, long_net(60))
    typist.pane.hide()
    typist.session.apply("Set", kernel(typist.session, "3"))
    typist.session.select([52])
    assert typist.view.toPlainText() == long_net(60)
    typist.pane.show()
    assert typist.view.toPlainText() == typist.text
    assert in_view(typist, '"r50"')


def test_the_cursor_selects_its_layer_and_stays_where_it_is(qtbot):
    typist = Typist(qtbot)
    typist.click(typist.view.viewport(), typist.point("MAX"))
    assert typist.session.selection == (1,)
    assert "‸MAX" in typist.marked
    assert typist.press("Ctrl+End").session.selection == (1,)
    assert typist.press("Ctrl+Home").session.selection == ()
    assert typist.press("Down").session.selection == (0,)


def test_selecting_elsewhere_scrolls_to_the_layer_and_tints_it(qtbot):
    typist = Typist(qtbot, long_net(60))
    typist.session.select([40, 42])
    assert typist.session.selection == (40, 42)
    picture = typist.view.viewport().grab().toImage()
    chosen, other = (picture.pixelColor(500, typist.point(name).y()) for name in ('"r40"', '"r41"'))
    assert chosen != other == typist.view.palette().base().color()


@pytest.mark.parametrize("key", ["input", "inputs"])
def test_the_top_level_input_can_be_selected(qtbot, key):
    typist = Typist(qtbot, f'name: "n"\n{key}: "data"\ninput_shape {{ dim: 1 }}\n')
    typist.session.select([0])
    assert f"‸{key}:" in typist.marked


def test_a_problem_is_revealed_even_if_the_pane_is_shown_later(qtbot):
    typist = Typist(qtbot, MISSPELT)
    typist.pane.hide()
    typist.session.reveal(next(problem for problem in typist.session.problems if problem.fixes))
    typist.pane.show()
    assert "‸kernel_sise" in typist.marked


def test_a_problem_is_marked_beside_its_line(qtbot):
    typist = Typist(qtbot, MISSPELT)
    picture = typist.view.gutter.grab().toImage()
    faulty, sound = (picture.pixelColor(8, typist.point(word).y()) for word in ("kernel_sise", "MAX"))
    assert faulty == QColor(theme().error) != sound


def test_only_lines_in_view_are_coloured(qtbot):
    typist = Typist(qtbot, long_net(60))
    typist.pane.grab()
    document = typist.view.document()
    assert [span.length for span in document.firstBlock().layout().formats()] == [4, 6]
    assert document.findBlockByNumber(200).layout().formats() == []


def test_brackets_in_text_and_comments_have_no_partner():
    document = Document('a { b: "}" # {\n}')
    assert matching_brackets(document, 2) == matching_brackets(document, 16) == (2, 15)
    assert matching_brackets(document, 8) == ()


def hover(typist, point):
    viewport = typist.view.viewport()
    QApplication.sendEvent(viewport, QHelpEvent(QEvent.Type.ToolTip, point, viewport.mapToGlobal(point)))
    return QToolTip.text()


def test_hovering_describes_words_and_never_takes_them_for_html(qtbot):
    typist = Typist(qtbot, MISSPELT.replace('name: "data"', 'name: "<i>d"'))
    assert "<b>pooling_param</b>" in hover(typist, typist.point("pooling_param"))
    assert "<b>Pooling</b>" in hover(typist, typist.point("Pooling"))
    assert "<b>MAX</b>" in hover(typist, typist.point("MAX"))
    assert "Written by &lt;i&gt;d" in hover(typist, typist.point('data"\n  top: "pool'))
    assert "kernel_size" in hover(typist, typist.point("kernel_sise"))
    assert "Error:" in hover(typist, QPoint(-10, typist.point("kernel_sise").y()))
    QToolTip.hideText()


def test_a_fix_is_one_key_away(qtbot):
    typist = Typist(qtbot, MISSPELT.replace("sise: 2", "sise: 2‸"))
    typist.pane.show_fixes()
    QTest.keyClick(typist.pane.findChild(QMenu), "\r")
    assert typist.text == NET


def test_the_context_menu_has_the_fixes_and_the_shared_history(qtbot):
    typist = Typist(qtbot, MISSPELT)

    def choose(title):
        viewport, point = typist.view.viewport(), typist.point("kernel_si")
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
        QApplication.sendEvent(viewport, event)
        menu = QApplication.activePopupWidget()
        action = next(action for action in menu.actions() if title in action.text())
        typist.click(menu, menu.actionGeometry(action).center())

    choose("kernel_size")
    assert typist.text == NET
    choose("Undo")
    assert typist.text == MISSPELT


def test_matches_are_marked_while_lines_scroll_in_from_above(qtbot):
    typist = Typist(qtbot, long_net(60) + "‸")
    typist.pane.find()
    typist.type("o")
    bar = typist.view.verticalScrollBar()
    for top in range(200, 190, -1):
        bar.setValue(top)
        picture = typist.view.viewport().grab().toImage()
    column = typist.point("op:").x()
    assert match_colour() in [picture.pixelColor(column, y) for y in range(picture.height())]


def test_layers_that_come_and_go_far_apart_leave_the_cursor_and_the_scroll(qtbot):
    typist = Typist(qtbot, long_net(60).replace('"r30"', '"r3‸0"'))
    where, committed = typist.point('"r30"'), typist.session.committed
    removals = [TextEdit(committed.node(layer).start, committed.node(layer).end + 1) for layer in (3, 58)]
    typist.session.apply("Delete", removals)
    assert typist.view.toPlainText() == typist.text
    assert '"r3‸0"' in typist.marked
    assert typist.point('"r30"') == where


@pytest.mark.parametrize("seed", range(4))
def test_the_changes_between_two_versions_lead_from_one_to_the_other(seed):
    chance = random.Random(seed)
    versions = [Document(long_net(12))]
    for _ in range(40):
        last = versions[-1]
        places = sorted(chance.sample(range(len(last.text)), 6))
        scraps = chance.choices(["", "}", "\n}\nlayer {", NET, "\r\n"], k=3)
        edits = [
            TextEdit(start, min(end, start + 90), scrap)
            for start, end, scrap in zip(places[::2], places[1::2], scraps, strict=True)
        ]
        versions.append(last.edited(edits))
        old, new = chance.sample(versions, 2)
        assert apply_edits(old.text, changes(old, new)) == new.text
