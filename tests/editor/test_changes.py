"""The Changes pane."""

import pytest

from compute.weights import save_weights
from editor.panes.changes import ACTION, WHAT
from params.net.diff.comparison import ChangeKind
from params.rewrites.values import set_fields
from tests.compute.nets import input_layer, layer, stored
from tests.editor.user import naming

NET = input_layer("x", 1, 2) + "".join(
    layer("InnerProduct", name, "x", "inner_product_param { num_output: 1 }") for name in "abc"
)
WIDER = "inner_product_param.num_output: 1 → 4"


@pytest.fixture
def marks(user, monkeypatch):
    shown = {}
    user.open(NET)
    monkeypatch.setattr(user.window.panes.graph.view, "show_changes", lambda new: shown.update(now=new))
    return shown


def wait_for(user, *rows):
    def listed():
        assert [(row.what, row.where) for row in user.window.panes.changes.model.rows] == list(rows)

    user.qtbot.waitUntil(listed)


def click(user, row, column):
    view = user.window.panes.changes.view
    user.click(view, view.visualRect(view.model().index(row, column)).center())


def test_changes_since_the_last_save_follow_the_edits(user, marks):
    assert not user.widget("Changes").isVisible()
    user.session.rewrite(
        set_fields(user.session.committed, ["a", "c"], {"inner_product_param.num_output": 4})
    )
    user.choose("compare.saved")
    wait_for(user, (WIDER, "a, c"))
    assert marks["now"] == {1: ChangeKind.CHANGED, 3: ChangeKind.CHANGED}
    assert "Parameters: 9 → 27" in user.window.panes.changes.footer.text()
    click(user, 0, WHAT)
    wait_for(user, (WIDER, "a, c"), (WIDER, "a"), (WIDER, "c"))
    assert user.session.selection == (1, 3)
    click(user, 2, ACTION)
    wait_for(user, (WIDER, "a"))
    assert user.text == NET.replace("num_output: 1", "num_output: 4", 1)
    user.choose("file.save")
    wait_for(user)


def test_a_removed_layer_is_taken_over_from_another_file_by_keyboard(user, marks):
    other = NET + "# the answer\n" + layer("Softmax", "prob", "c")
    (user.folder / "other").write_text(other, newline="")
    user.will(naming(user.folder / "other")).choose("compare.file")
    wait_for(user, ("Softmax", "prob"))
    user.press("End", "Space")
    wait_for(user)
    assert user.text == other
    user.choose("edit.undo")
    wait_for(user, ("Softmax", "prob"))


def test_closing_the_pane_clears_the_marks(user, marks):
    user.session.rewrite(set_fields(user.session.committed, "a", {"inner_product_param.num_output": 4}))
    user.choose("compare.saved")
    wait_for(user, (WIDER, "a"))
    user.choose("view.close_pane")
    assert marks["now"] == {}


def test_a_solver_is_no_match_for_a_net(user, marks):
    (user.folder / "solver").write_text("base_lr: 1")
    user.will(naming(user.folder / "solver")).choose("compare.file")
    user.qtbot.waitUntil(lambda: "cannot be compared" in user.window.panes.changes.view.hint)


def test_weights_are_ranked(user, marks):
    save_weights(stored(a=[[[3, 4]], [1]], b=[[[3, 4]], [1]]), user.folder / "old.caffemodel")
    user.session.set_weights(stored(a=[[[3, 3]], [1]], b=[[[0, 4]], [1]]))
    user.will(naming(user.folder / "old.caffemodel")).choose("compare.weights")
    wait_for(user, ("blobs[0]: moved by 60%", "b"), ("blobs[0]: moved by 20%", "a"))
    click(user, 0, WHAT)
    assert user.selected == ["b"]
