"""The window's actions: their registry, and each command that no other test file runs by its id."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolBar

from editor.clipboard import copy_text, pasted_text
from editor.preview.drawing import render_image
from editor.storage.opening import read_example
from editor.window.actions import Action, ActionRegistry
from editor.window.menus import Menus
from params.schema.dialect import Dialect
from tests.editor.test_grid import NET
from tests.editor.user import filling, naming, picking, words_in
from tests.shared import DATA, ROOT

CTRL = Qt.KeyboardModifier.ControlModifier
MISSPELT = NET.replace("stride: 2\n", "strid: 2\n")


def layer(user, name):
    return user.session.snapshot.layers[user.index_of(name)]


def names(user):
    return [layer.name for layer in user.session.snapshot.layers]


def context_menu(view, point):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, view.viewport().mapToGlobal(point))
    QApplication.sendEvent(view.viewport(), event)
    return QApplication.activePopupWidget()


def click_entry(menu, title):
    action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(title))
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())


def test_every_action_is_named_by_some_test(user):
    """A new action needs a test that runs it with `user.choose` and its id."""
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests" / "editor").rglob("test_*.py"))
    assert [action.id for action in user.open(NET).window.commands if f'"{action.id}"' not in tests] == []


def test_a_repeated_id_and_an_unknown_group_are_errors(user):
    window = user.open(NET).window
    registry = ActionRegistry(window)
    registry.add(action := Action("a.b", "B", "no/such", print))
    with pytest.raises(ValueError, match=r"id a\.b"):
        registry.add(action)
    with pytest.raises(ValueError, match="group no/such"):
        Menus(window, registry).populate(QToolBar(window))


def test_an_action_sees_the_value_that_is_being_typed(user):
    seen = []
    user.open(NET).window.commands.add(
        Action("a.b", "B", "", lambda: seen.append(user.session.committed.text))
    )
    user.select_layer("pool").click_value("stride").press("Ctrl+A").type("3").choose("a.b")
    assert seen == [NET.replace("stride: 2\n", "stride: 3\n")]


def test_an_invalid_value_is_reported_when_an_action_drops_it(user):
    user.open(NET).select_layer("pool").click_value("stride").press("Ctrl+A").type("-").choose("file.save")
    assert (user.text, "stride" in words_in(user.window.notices)) == (NET, True)


def test_paste_goes_into_the_value_that_is_being_typed(user):
    copy_text("2")
    user.open(NET).select_layer("conv").click_value("num_output").choose("edit.select_all").type("1")
    user.choose("edit.paste").press("Return")
    assert layer(user, "conv").parameter.convolution_param.num_output == 12


def test_undo_and_redo_name_their_step(user):
    edited = user.open(NET).select_layer("pool").type_into("stride", "3").text
    assert user.window.commands["edit.undo"].text() == "&Undo Set stride"
    assert user.choose("edit.undo").window.commands["edit.redo"].text() == "&Redo Set stride"
    assert user.choose("edit.redo").text == edited


def test_new_and_open(user):
    (other := user.folder / "other.prototxt").write_text(MISSPELT, newline="")
    user.open(NET).choose("file.new").will(naming(other)).choose("file.open")
    assert [window.session.snapshot.text for window in user.editor.windows] == [NET, "", MISSPELT]


@pytest.mark.parametrize(
    "action",
    [
        "file.open_example.digits_solver",
        "file.open_example.digits_train",
        "file.open_example.old_format",
        "file.open_example.pooling_and_lrn",
        "file.open_example.sequence_mycaffe",
        "file.open_example.shapes_deploy",
        "file.open_example.shapes_solver",
        "file.open_example.shapes_train",
    ],
)
def test_an_example_opens(user, action):
    opened = user.open(NET).choose(action).editor.windows[1]
    assert opened.session.snapshot.text == read_example(action.split(".")[-1] + ".prototxt").text


def test_a_solvers_net_opens(user):
    (user.folder / "train.prototxt").write_text(NET, newline="")
    user.open('net: "train.prototxt"\n').choose("net.open_from_solver")
    assert user.editor.windows[1].session.snapshot.text == NET


def test_the_preview_is_exported(user):
    preview = user.open(NET).select_layer("conv").window.panes.preview
    user.qtbot.waitUntil(lambda: preview.is_current, timeout=60_000)
    user.will(naming(user.folder / "a.npy")).choose("export.tensor")
    user.will(naming(user.folder / "a.png")).choose("export.image")
    assert np.array_equal(np.load(user.folder / "a.npy"), preview.preview.kept.values())
    picture = QImage(str(user.folder / "a.png"))
    preview.controls.copy.click()
    assert QApplication.clipboard().image() == render_image(preview.preview)
    assert picture.size() == QApplication.clipboard().image().size()
    QApplication.clipboard().clear()
    with Image.open(user.folder / "a.png") as saved:
        assert len(saved.getcolors(10**6)) > 200


@pytest.mark.parametrize(("action", "suffix"), [("export.tensor", ".npy"), ("export.image", ".png")])
def test_an_export_of_the_preview_is_named_after_its_blob(user, action, suffix):
    preview = user.open(NET).select_layer("conv").window.panes.preview
    user.qtbot.waitUntil(lambda: preview.is_current, timeout=60_000)
    user.will(lambda dialog: dialog.accept()).choose(action)
    blob = user.session.snapshot.layers[user.index_of("conv")].tops[0]
    assert (user.folder / f"{blob}{suffix}").exists()


def test_layers_are_copied_cut_pasted_and_deleted(user):
    user.open(NET).select_layer("pool2").choose("edit.copy")
    assert 'name: "pool2"' in pasted_text()
    assert names(user.select_layer("norm").choose("edit.cut")) == ["in", "conv", "pool", "pool2"]
    assert names(user.select_layer("conv").choose("edit.paste")) == ["in", "conv", "norm", "pool", "pool2"]
    assert "pool" not in names(user.select_layer("pool").choose("edit.delete"))
    assert "pool2" not in names(user.select_layer("pool2").choose("layer.delete"))


def test_find_steps_through_the_graph(user):
    user.open(NET).choose("view.graph").choose("edit.find").type("pool")
    first = user.choose("edit.find_next").selected
    assert sorted(first + user.choose("edit.find_next").selected) == ["pool", "pool2"]
    assert user.choose("edit.find_previous").selected == first


def test_text_commands_bring_up_the_source(user):
    user.open(NET).choose("edit.go_to_line").type("1").press("Return").choose("edit.toggle_comment")
    assert user.text == "# " + NET
    user.choose("view.graph").choose("edit.replace")
    assert (user.widget("Source").isVisible(), "Replace" in words_in(user.window.panes.source)) == (
        True,
        True,
    )


def test_completions_open(user):
    user.open(NET + "force_back").choose("view.source").press("Ctrl+End").window.commands[
        "edit.complete"
    ].trigger()
    assert user.press("Return").text.startswith(NET + "force_backward:")


def test_a_problem_is_found_and_fixed_from_its_menu(user):
    assert user.open(MISSPELT).choose("edit.next_problem").selected == ["pool"]
    user.window.commands["edit.show_fixes"].trigger()
    menu = QApplication.activePopupWidget()
    click_entry(menu, menu.actions()[0].text())
    assert user.text == NET


def test_fix_problems(user):
    user.open(NET).will("OK").choose("net.fix_problems")
    assert "No changes are needed" in user.last_dialog
    user.face(user.editor.new_net()).open(NET.replace('"LRN"', '"Lrn"'), "b.prototxt")
    assert user.will("Apply").choose("net.fix_problems").text == NET


@pytest.mark.parametrize(
    "action",
    [
        "view.layers",
        "view.graph",
        "view.source",
        "view.summary",
        "view.properties",
        "view.preview",
        "view.problems",
    ],
)
def test_a_pane_is_shown_and_focused(user, action):
    panes = user.open(NET).choose("view.summary").choose(action).window.panes
    name = action.removeprefix("view.")
    assert (getattr(panes, name).isVisible(), panes.has_focus(name.capitalize())) == (True, True)


def test_the_graph_zooms(user):
    graph = user.open(NET).widget("Graph")

    def length_after(action):
        user.choose(action)
        return graph.screen_point(4).y() - graph.screen_point(0).y()

    actual = length_after("view.actual_size")
    fitted = length_after("view.zoom_to_fit")
    assert length_after("view.zoom_out") < fitted
    assert length_after("view.actual_size") == actual < length_after("view.zoom_in")


def test_one_device_is_checked(user):
    devices = ["view.device.auto", "view.device.cpu", "view.device.gpu"]
    commands = user.open(NET).window.commands
    for chosen in devices:  # the first is checked already, and must stay so
        user.choose(chosen)
        assert [device for device in devices if commands[device].isChecked()] == [chosen]


def test_a_layer_is_added_duplicated_and_renamed(user):
    user.open(NET).select_layer("conv").will(picking("ReLU")).choose("layer.add")
    user.will(filling(Name="act")).choose("layer.rename")
    assert (layer(user, "act").type_name, layer(user, "act").in_place) == ("ReLU", True)
    assert not layer(user.choose("layer.in_place"), "act").in_place
    user.choose("layer.duplicate")
    assert [layer.type_name for layer in user.session.snapshot.layers].count("ReLU") == 2


def test_change_type_replaces_the_parameters_in_one_step(user):
    user.open(NET).select_layer("norm").will("Cancel").choose("layer.change_type")
    assert user.text == NET
    user.will(picking("Sigmoid")).choose("layer.change_type")
    assert (layer(user, "norm").type_name, "lrn_param" in user.text) == ("Sigmoid", False)
    assert user.choose("edit.undo").text == NET


def test_connect_joins_the_first_selected_layer_to_the_second(user):
    user.open(NET).select_layer("conv")
    assert not user.window.commands["layer.connect"].isEnabled()
    user.select_layer("pool2", CTRL).choose("layer.connect")
    assert user.text == NET.replace('bottom: "pool"', 'bottom: "conv"')
    assert not layer(user.select_layer("pool2").choose("layer.disconnect"), "pool2").bottoms


def test_connect_refuses_a_cycle(user):
    user.open(NET).select_layer("pool").select_layer("conv", CTRL).will("OK").choose("layer.connect")
    assert user.text == NET


def test_rename_blob_changes_its_writer_and_its_reader(user):
    user.open(NET).select_layer("norm").will(filling(Name="z")).choose("layer.rename_blob")
    assert user.text == NET.replace('top: "norm"', 'top: "z"').replace('bottom: "norm"', 'bottom: "z"')


def test_net_properties_shows_the_top_level(user):
    user.open(NET).select_layer("pool").choose("net.properties")
    assert (user.selected, user.row("name").text) == ([], "n")


def test_phases_follow_the_dialect(user):
    assert not user.open(NET).window.commands["net.phase.run"].isEnabled()
    user.choose("net.dialect.mycaffe")
    for action, name in (("net.phase.run", "RUN"), ("net.phase.train", "TRAIN"), ("net.phase.test", "TEST")):
        assert user.choose(action).session.snapshot.state.phase.name == name
    assert user.choose("net.dialect.caffe-forks").session.snapshot.dialect is Dialect.FORKS
    assert user.choose("net.dialect.caffe").session.snapshot.dialect is Dialect.CAFFE


def test_the_toolbars_boxes_set_the_phase_and_dialect(user):
    QTest.keyClick(user.open(NET).widget("Phase"), Qt.Key.Key_Up)
    QTest.keyClick(user.widget("Dialect"), Qt.Key.Key_Down)
    snapshot = user.session.snapshot
    assert (snapshot.state.phase.name, snapshot.dialect) == ("TRAIN", Dialect.FORKS)


def test_converting_there_and_back(user):
    user.open(NET).will("Apply", "Apply").choose("net.convert.mycaffe").choose("net.convert.caffe")
    assert (user.session.snapshot.dialect, user.session.history.count()) == (Dialect.CAFFE, 2)
    assert user.will("OK").choose("net.convert.caffe-forks").session.snapshot.dialect is Dialect.FORKS


def test_weights_are_chosen_in_a_dialog(user):
    case = DATA / "forward" / "ip_plain"
    user.open((case / "net.prototxt").read_bytes()).will(naming(case / "weights.caffemodel"))
    user.choose("weights.load").qtbot.waitUntil(lambda: user.session.weights is not None, timeout=30_000)
    assert user.session.weights.path.name == "weights.caffemodel"


@pytest.mark.parametrize(("action", "words"), [("help.shortcuts", "Ctrl+wheel"), ("help.about", "Netwright")])
def test_help(user, action, words):
    assert words in user.open(NET).will("OK").choose(action).last_dialog


def test_the_layer_lists_context_menu(user):
    view = user.open(NET).select_layer("norm").widget("Layers")
    click_entry(context_menu(view, view.visualRect(view.currentIndex()).center()), "Delete Layer")
    assert "norm" not in names(user)


def test_the_grids_context_menu_resets_a_value_and_applies_a_fix(user):
    user.open(MISSPELT).select_layer("pool").click_name("strid")
    menu = context_menu(user.grid, user.value_point("strid"))
    click_entry(menu, menu.actions()[0].text())
    assert user.text == NET
    user.face(user.window).click_name("stride")
    click_entry(context_menu(user.grid, user.value_point("stride")), "Reset to Default")
    assert user.text == NET.replace("    stride: 2\n", "")
