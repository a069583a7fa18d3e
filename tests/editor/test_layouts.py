"""Moving, closing and maximising panes, the two layouts, and the choice of theme."""

import json
import random

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSplitter, QToolBar

from compute.weights import load_weights
from editor.app import Editor
from editor.storage.settings import Settings, home
from editor.theme import DARK, LIGHT, theme
from editor.window.layouts import PANE_NAMES, Side, default_layout, stored_layout
from tests.editor.user import LEFT, filling
from tests.shared import ROOT

NET = """
layer { name: "data" type: "Input" top: "data" input_param { shape { dim: [1, 3, 8, 8] } } }
layer { name: "pool" type: "Pooling" bottom: "data" top: "pool" pooling_param { kernel_size: 2 } }
"""


@pytest.fixture
def newcomer(user):
    """Someone who has no settings yet, at a small screen."""
    (home() / "settings.ini").unlink()
    user.editor = Editor()
    return resize(user.open(NET), 1366, 768)


def resize(user, width, height):
    user.window.resize(width, height)
    QApplication.processEvents()
    return user


def restart(user):
    user.choose("file.close")
    user.editor, user.window = Editor(), None
    return resize(user.open(user.path), 1366, 768)


def in_sight(user):
    QApplication.processEvents()
    return {name for name in PANE_NAMES if user.widget(name).isVisible()}


def columns(user):
    return [
        [list(group.panes) for group in column.groups] for column in user.window.panes.pane_layout.columns
    ]


def drag_tab(user, name, onto, across, down, *keys):
    """Drag a pane's tab to a point of another pane's group, given as shares of its width and height."""
    tabs, target = user.window.panes.tabs_of(name), user.window.panes.tabs_of(onto)
    end = target.mapToGlobal(QPoint(int(target.width() * across), int(target.height() * down)))
    end = tabs.bar.mapFromGlobal(end)
    QTest.mousePress(tabs.bar, LEFT, pos=tabs.bar.tabRect(tabs.group.panes.index(name)).center())
    QTest.mouseMove(tabs.bar, end)
    for key in keys:
        QTest.keyClick(tabs.bar, key)
    QTest.mouseRelease(tabs.bar, LEFT, pos=end)


def test_the_preview_takes_most_of_a_new_window(newcomer):
    assert in_sight(newcomer) == {"Graph", "Preview", "Properties"}
    assert newcomer.window.panes.preview.width() >= 750
    assert newcomer.window.panes.preview.height() >= 640


def test_the_layouts_are_a_click_apart_and_the_choice_is_remembered(newcomer):
    QTest.mouseClick(newcomer.widget("Structure layout"), LEFT)
    assert in_sight(restart(newcomer)) == {"Layers", "Graph", "Preview", "Properties"}
    assert newcomer.widget("Graph").width() >= 750
    assert newcomer.widget("Structure layout").isChecked()
    assert "Layers" not in in_sight(newcomer.choose("view.layout.preview"))
    assert not newcomer.widget("Structure layout").isChecked()


def test_a_pane_is_maximised_and_restored_by_key_or_button(newcomer):
    panes = newcomer.window.panes
    width = panes.preview.width()
    assert in_sight(newcomer.press("Ctrl+6", "Ctrl+M")) == {"Preview"}
    assert panes.preview.width() == 1366
    assert in_sight(newcomer.choose("view.maximise_pane")) == {"Graph", "Preview", "Properties"}
    assert panes.preview.width() == width
    QTest.mouseClick(panes.tabs_of("Graph").maximise_button, LEFT)
    assert in_sight(newcomer) == {"Graph"}
    assert in_sight(newcomer.press("Ctrl+5")) == {"Graph", "Preview", "Properties"}


def test_a_closed_pane_stays_closed_and_reopens_where_it_was(newcomer):
    width = newcomer.widget("Properties").width()
    assert in_sight(newcomer.press("Ctrl+5").choose("view.close_pane")) == {"Graph", "Preview"}
    assert in_sight(newcomer.press("Ctrl+2", "Ctrl+Shift+W")) == {"Layers", "Preview"}
    assert in_sight(restart(newcomer)) == {"Layers", "Preview"}
    assert in_sight(newcomer.press("Ctrl+5", "Ctrl+2")) == {"Graph", "Preview", "Properties"}
    assert newcomer.widget("Properties").width() == width


def test_the_last_pane_cannot_be_closed(newcomer):
    for _ in PANE_NAMES:
        newcomer.press("Ctrl+Shift+W")
    assert len(in_sight(newcomer)) == 1


@pytest.mark.parametrize(
    ("point", "expected"),
    [
        ((0.5, 0.5), [[["Properties", "Source"]]]),
        ((0.01, 0.01), [[["Source", "Properties"]]]),
        ((0.5, 0.95), [[["Properties"], ["Source"]]]),
        ((0.5, 0.1), [[["Source"], ["Properties"]]]),
        ((0.05, 0.5), [[["Source"]], [["Properties"]]]),
        ((0.95, 0.5), [[["Properties"]], [["Source"]]]),
    ],
)
def test_a_dragged_tab_goes_where_it_is_dropped(newcomer, point, expected):
    drag_tab(newcomer, "Source", "Properties", *point)
    assert columns(newcomer)[1:] == [[["Preview", "Summary", "Problems", "Changes"]], *expected]
    assert {"Source", "Preview"} <= in_sight(newcomer)


def test_escape_cancels_the_drag_of_a_tab(newcomer):
    before = columns(newcomer)
    drag_tab(newcomer, "Graph", "Properties", 0.5, 0.5, Qt.Key.Key_Escape)
    assert columns(newcomer) == before


def test_each_layout_keeps_its_own_changes_until_it_is_reset(newcomer):
    shipped = columns(newcomer)
    drag_tab(newcomer, "Source", "Preview", 0.5, 0.95)
    QApplication.processEvents()
    row = next(s for s in newcomer.window.panes.findChildren(QSplitter) if s.count() == 3)
    row.moveSplitter(400, 1)
    assert "Source" not in in_sight(newcomer.choose("view.layout.structure"))
    assert "Source" in in_sight(restart(newcomer).press("Alt+1"))
    assert newcomer.widget("Graph").width() == pytest.approx(400, abs=2)
    assert columns(restart(newcomer.choose("view.reset_layout"))) == shipped


def test_no_series_of_moves_loses_a_pane():
    chance, layout = random.Random(1), default_layout("Preview")
    for _ in range(2000):
        layout.move(chance.choice(PANE_NAMES), chance.choice(layout.groups), chance.choice([*Side, 0, 1, 7]))
        assert layout.is_valid


def test_a_solver_leaves_out_the_panes_and_controls_of_a_net(newcomer):
    newcomer.open('base_lr: 0.1\nlr_policy: "fixed"\nnet: "net.prototxt"\n', "solver.prototxt")
    assert not {"Graph", "Layers"} & in_sight(newcomer)
    assert not newcomer.widget("Weights").isVisible()
    assert "Graph" in in_sight(newcomer.open(NET, "other.prototxt"))


@pytest.mark.parametrize("layout", ["view.layout.preview", "view.layout.structure"])
def test_nothing_is_clipped_in_a_narrow_window(newcomer, layout):
    resize(newcomer.choose(layout).choose("net.dialect.mycaffe").select_layer("pool"), 800, 540)
    assert newcomer.window.minimumSizeHint().width() <= 800
    assert newcomer.window.minimumSizeHint().height() <= 500
    assert newcomer.window.findChild(QToolBar).sizeHint().width() <= 800
    assert newcomer.widget("Weights").isVisible()


def test_the_toolbar_fits_a_narrow_window_with_its_longest_labels(newcomer):
    newcomer.will(filling(Stages="a_long_stage, another")).choose("net.stages").choose("net.dialect.mycaffe")
    newcomer.session.set_weights(load_weights(ROOT / "resources/examples/shapes.caffemodel"))
    resize(newcomer, 800, 540)
    assert newcomer.widget("Phase").currentText().startswith("TE")
    assert newcomer.window.findChild(QToolBar).sizeHint().width() <= 800


def test_splitter_sizes_from_before_panes_could_move_become_the_structure_layout():
    sizes = "[[0, 900], [500, 300], [900, 460]]"
    (home() / "settings.ini").write_text(f'[General]\nformat=1\npanes="{sizes}"\n')
    layout = stored_layout(Settings(), "Structure")
    assert [column.share for column in layout.columns[1:]] == [900, 460]
    assert [group.share for group in layout.columns[1].groups] == [500, 300]
    assert layout.closed == {"Layers"}
    assert Settings().get("panes", []) == json.loads(sizes)


@pytest.mark.parametrize(
    "damaged", [3, {"columns": []}, {"columns": [{"groups": [{"panes": ["X"], "front": "X"}], "share": 1}]}]
)
def test_a_damaged_layout_gives_way_to_the_shipped_one(damaged):
    Settings().set("layouts", {"Preview": damaged})
    assert stored_layout(Settings(), "Preview").groups[0].panes == ["Graph", "Layers"]


def test_the_theme_is_chosen_and_remembered(newcomer):
    newcomer.choose("view.theme.dark")
    assert (theme(), Settings().get("theme", "")) == (DARK, "dark")
    newcomer.choose("view.theme.light")
    assert theme() is LIGHT
    assert newcomer.choose("view.theme.system").window.commands["view.theme.system"].isChecked()


def test_the_status_bar_keeps_the_reason_for_the_cpu_in_a_tooltip(newcomer):
    newcomer.window.panes.preview.device_changed.emit("Preview on CPU", "CuPy is <not> installed")
    label = newcomer.widget("Preview device")
    assert label.text() == "Preview on CPU"
    assert "CuPy is &lt;not&gt; installed" in label.toolTip()


def test_a_pane_that_is_made_late_keeps_its_place_in_the_tab_order(user):
    user.open(NET).choose("view.source")
    backwards = user.press("Escape", "Shift+Tab").window.focusWidget()
    assert backwards is user.window.panes.tabs_of("Source").bar


def test_the_source_first_opens_at_a_problem_that_was_visited_before(user):
    text = 'layer { name: "a" type: "ReLU"\n  no_such_field: 1\n}\n'
    session = user.open(text).session
    session.reveal(next(problem for problem in session.problems if "no_such_field" in problem.message))
    assert user.choose("view.source").window.panes.source.text.caret == text.index("no_such_field")
