"""Repeats in the Problems pane, and the offer of a fork's caffe.proto."""

from PySide6.QtWidgets import QAbstractButton

from editor.panes.problems import FIX, MESSAGE
from tests.editor.test_fork_cases import C3D_PROTO, case
from tests.params.net.support import DATA, layer

TYPOS = DATA + "".join(layer("Relu", tops=top, name=top) for top in "abc") + layer("ReLU6")


def click(user, pane, column):
    user.click(pane, pane.visualRect(pane.rows.index(0, column)).center())


def test_one_row_visits_each_repeat_and_fixes_them_all(user):
    pane = user.open(TYPOS).window.panes.problems
    assert pane.rows.rowCount() == 2
    assert user.window.panes.layers.marks.keys() == {1, 2, 3}
    for expected in (1, 2, 3, 1):
        click(user, pane, MESSAGE)
        assert user.session.selection == (expected,)
    assert pane.rows.index(0, FIX).data() == "Change to ReLU (3 places)"
    click(user, pane, FIX)
    assert user.text == TYPOS.replace('"Relu"', '"ReLU"')
    user.session.history.undo()
    assert user.text == TYPOS


def test_a_long_message_gets_the_lines_that_it_needs(user):
    pane = user.open(DATA + layer("Long type " * 40, name="a")).window.panes.problems
    user.window.panes.show_pane(pane)
    pane.setColumnWidth(FIX, pane.columnWidth(FIX) + pane.columnWidth(MESSAGE) - 120)
    metrics = pane.fontMetrics()
    lines = metrics.horizontalAdvance(pane.rows.index(0, MESSAGE).data()) // pane.columnWidth(MESSAGE)
    assert lines > 2
    assert pane.rowHeight(0) >= lines * metrics.height()


def test_the_proto_above_a_file_is_offered(user, tmp_path):
    (proto := tmp_path / "src/caffe/proto/caffe.proto").parent.mkdir(parents=True)
    proto.write_text(C3D_PROTO)
    window = user.open(case("c3d_video").read_text()).window
    (button,) = (b for b in window.findChildren(QAbstractButton) if b.text() == "Use That caffe.proto")
    button.click()
    assert (user.session.snapshot.schema.proto, user.session.problems) == (str(proto.resolve()), [])
