"""The window as a whole: problems, the summary, sizes, rewrites, weights and the finish."""

import csv
from collections import Counter

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QWidget,
)
from shiboken6 import isValid

from editor.panes.problems import FIX, MESSAGE
from editor.severities import severity_by_layer
from params.files import read_text
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.syntax.edits import TextEdit
from tests.editor.test_grid import NET
from tests.editor.user import filling, naming, push, words_in
from tests.shared import DATA, ROOT

EXAMPLES = ROOT / "resources" / "examples"
TRAINING = read_text(EXAMPLES / "digits_train.prototxt")


def click_cell(user, name, row, column):
    view = user.widget(name)
    return user.click(view, view.visualRect(view.model().index(row, column)).center())


def column(view, number):
    return [view.model().index(row, number).data() for row in range(view.model().rowCount())]


def test_a_problem_shows_everywhere_and_one_click_fixes_it(user):
    user.open(NET.replace("kernel_size: 3\n", "kernel_sise: 3\n").replace('"LRN"', '"Lrn"'))
    assert [len(text) > 20 for text in column(user.widget("Problems"), MESSAGE)] == [True, True]
    assert (
        user.window.panes.layers.marks
        == severity_by_layer(user.session.problems)
        == {2: Severity.ERROR, 3: Severity.ERROR}
    )
    click_cell(user, "Problems", 1, MESSAGE)
    assert (user.selected, user.grid.current_row.label) == (["pool"], "kernel_sise")
    click_cell(user, "Problems", 1, FIX)
    click_cell(user, "Problems", 0, FIX)
    assert user.text == NET


def test_a_key_of_another_dialect_offers_the_switch_and_never_flips_it(user):
    user.open(NET).select_layer("pool")
    user.path.write_text(NET.replace("stride: 2\n", "stride: 2\n    reshape_algorithm: ONNX\n"), newline="")
    user.window.files.check_disk()
    assert user.session.snapshot.dialect is Dialect.CAFFE
    assert [fix.title for fix in user.session.problems[0].fixes][:2] == [
        "Change to round_mode: FLOOR",
        "Switch to the MyCaffe dialect",
    ]


def test_sizes_are_given_and_the_summary_sorts_and_exports(user):
    user.open(TRAINING).press("Ctrl+4")
    summary = user.widget("Summary")
    assert column(summary, 2)[1] == "50×12×?×?"
    user.will(filling(data="1,1,28,28")).choose("net.set_input_sizes")
    assert column(summary, 2)[1] == "1×12×24×24"
    assert "45.5 k parameters" in user.widget("Totals").text()
    header = summary.horizontalHeader()
    for _ in range(2):
        QTest.mouseClick(
            header.viewport(),
            Qt.MouseButton.LeftButton,
            pos=QPoint(header.sectionViewportPosition(4) + 20, 8),
        )
    assert column(summary, 0)[:2] == ["hidden", "conv2"]
    assert click_cell(user, "Summary", 1, 0).selected == ["conv2"]
    user.will(naming(user.folder / "out.csv")).choose("export.summary")
    assert list(csv.reader((user.folder / "out.csv").open(encoding="utf-8-sig")))[-1][4] == "45466"
    assert user.session.history.count() == 0


def test_a_stage_can_be_picked(user):
    user.open(NET.replace('top: "x"', 'top: "x" include { stage: "go" }'))
    assert "stage go" in user.session.problems[0].message
    assert not user.will(filling(Stages="go")).choose("net.stages").session.problems


def test_a_solver_opens_the_net_that_it_names(user):
    (user.folder / "models").mkdir()
    (user.folder / "models" / "train.prototxt").write_text(NET, newline="")
    user.open('net: "models/train.prototxt"\n', "models/solver.prototxt")
    push(user.window.notices, "Open Net")
    assert user.editor.windows[1].session.snapshot.text == NET
    user.face(user.window).type_into("net", "other")
    assert "trains other." in words_in(user.window.notices)


def test_undo_in_the_find_bar_takes_back_a_replacement(user):
    user.open(NET).press("Ctrl+3", "Ctrl+H").type("pool").press("Tab").type("zz")
    push(user.window, "Replace all")
    assert "zz" in user.text
    assert user.press("Ctrl+Z").text == NET


def test_a_net_that_is_cut_out_keeps_the_sizes_that_it_needs(user):
    user.open(TRAINING).will(filling(data="1,1,28,28")).choose("net.set_input_sizes")
    user.select_layer("conv1").will("Open as New Net").choose("net.cut")
    assert user.editor.windows[1].session.snapshot.outcomes[-1].tops == ((1, 12, 24, 24),)


def test_a_rewrite_shows_its_difference_and_is_one_undo_step(user):
    old = read_text(EXAMPLES / "old_format.prototxt")
    assert user.open(old).will("Cancel").choose("net.upgrade").text == old
    assert '+  type: "ReLU"' in user.last_dialog
    assert "layers {" not in user.will("Apply").choose("net.upgrade").text
    assert user.press("Ctrl+Z").text == old


def test_deploying_asks_for_the_size_that_is_unknown(user):
    user.open(TRAINING).will(filling(data="1,1,28,28"), "Apply").choose("net.deploy")
    assert [
        layer.type_name for layer in user.session.snapshot.layers[:: len(user.session.snapshot.layers) - 1]
    ] == ["Input", "Softmax"]


def test_a_deploy_net_can_have_a_window_and_a_name_of_its_own(user):
    user.open(TRAINING, "digits.prototxt").will(filling(data="1,1,28,28"), "Open as New Net")
    source, deployed = user.choose("net.deploy").editor.windows
    assert (source.session.snapshot.text, source.isWindowModified()) == (TRAINING, False)
    assert deployed.files.untitled_name == str(user.folder / "digits_deploy.prototxt")
    assert deployed.isWindowModified()
    assert deployed.session.snapshot.layers[-1].type_name == "Softmax"


def test_tab_passes_through_the_filters(user):
    user.open(NET).select_layer("conv")
    reached = {user.press("Tab").window.focusWidget().accessibleName() for _ in range(30)}
    assert {"Filter fields", "Filter layers", "Properties", "Layers"} <= reached


def test_cutting_keeps_what_the_selection_needs(user):
    user.open(NET).select_layer("norm").will("Apply").choose("net.cut")
    assert [layer.name for layer in user.session.snapshot.layers] == ["in", "conv", "norm"]


def test_converting_switches_the_dialect_within_the_same_undo_step(user):
    user.open(NET).will("Apply").choose("net.convert.mycaffe")
    assert (user.widget("Dialect").currentText(), user.select_layer("norm").row("k").text) == ("MyCaffe", "1")
    assert not user.editor.settings.of_file(user.path)
    assert (user.press("Ctrl+Z").text, user.widget("Dialect").currentText()) == (NET, "Caffe")
    assert not user.choose("edit.redo").editor.settings.of_file(user.path)
    assert (
        user.choose("file.save").choose("edit.undo").editor.settings.of_file(user.path)["dialect"]
        == "mycaffe"
    )


def test_a_conversion_that_is_undone_and_replaced_leaves_no_stale_wrapper(user):
    user.open(NET).choose("view.source").will("Apply").choose("net.convert.mycaffe").choose("edit.undo")
    step = user.session.history.command(0)
    user.session.apply("Comment", [TextEdit(0, 0, "# a comment\n")])
    assert not isValid(step), "PySide would hand it out for the next object at its address"


def test_another_of_several_weights_files_can_be_chosen(user, qtbot):
    case = DATA / "forward" / "ip_plain"
    for name in ("net.caffemodel", "other.caffemodel"):
        (user.folder / name).write_bytes((case / "weights.caffemodel").read_bytes())
    user.open((case / "net.prototxt").read_bytes()).will(naming(user.folder / "other.caffemodel"))
    assert "net.caffemodel and 1 other weights file" in words_in(user.window.notices)
    push(user.window.notices, "Choose Another…")
    qtbot.waitUntil(lambda: user.session.weights is not None, timeout=30_000)
    assert user.session.weights.path.name == "other.caffemodel"


def test_weights_beside_the_net_are_offered_and_held_against_each_edit(user, qtbot):
    case = DATA / "forward" / "ip_plain"
    (user.folder / "net.caffemodel").write_bytes((case / "weights.caffemodel").read_bytes())
    user.open((case / "net.prototxt").read_bytes())
    push(user.window.notices, "Load Weights")
    qtbot.waitUntil(lambda: user.session.weights is not None, timeout=30_000)
    assert not user.session.problems
    user.select_layer(user.session.snapshot.layers[-1].name).type_into("num_output", "77")
    assert "77" in column(user.widget("Problems"), MESSAGE)[0]


def test_a_users_own_proto_describes_its_fields_as_text(user):
    (user.folder / "caffe.proto").write_text(
        'syntax = "proto2"; message NetParameter { repeated LayerParameter layer = 1; }\n'
        "message LayerParameter { optional string name = 1; optional string type = 2;\n"
        "// How <b>much</b> to wobble.\noptional int32 wobble = 3 [default = 4]; }",
        newline="",
    )
    user.open('layer { name: "w" type: "Wobble" wobble: 2 }').will(
        naming(user.folder / "caffe.proto")
    ).choose("net.dialect.custom")
    assert not user.session.problems
    user.select_layer("w").click_name("Other", "wobble")
    assert "How <b>much</b> to wobble." in user.widget("Description").toPlainText()


def test_names_are_never_taken_for_html(user):
    user.open(NET.replace('"pool2"', '"<img src=x>"')).select_layer("<img src=x>")
    layers, graph = user.widget("Layers"), user.widget("Graph")
    tips = (
        user.hover(layers, layers.visualRect(layers.currentIndex()).center()),
        user.hover(graph, graph.screen_point(4)),
    )
    assert all("&lt;img src=x&gt;" in tip for tip in tips)
    assert not [
        label.text()
        for label in user.window.findChildren(QLabel)
        if "<img" in label.text() and label.textFormat() != Qt.TextFormat.PlainText
    ]


def test_the_panes_and_controls_have_names_and_no_shortcut_clashes(user):
    user.open(NET)
    for name in ("Layers", "Graph", "Source", "Summary", "Properties", "Preview", "Problems"):
        user.widget(name)
        assert sum(widget.accessibleName() == name for widget in user.window.findChildren(QWidget)) == 1
    controls = [
        w
        for w in user.window.findChildren(QWidget)
        if isinstance(w, QAbstractButton | QComboBox | QLineEdit | QAbstractItemView | QAbstractSpinBox)
    ]
    reachable = [
        w
        for w in controls
        if w.isVisible() and w.focusPolicy() & Qt.FocusPolicy.TabFocus and not isinstance(w, QHeaderView)
    ]
    assert not [
        w
        for w in reachable
        if not (
            w.accessibleName() or w.parent().accessibleName() or (isinstance(w, QAbstractButton) and w.text())
        )
    ]
    keys = Counter(
        key.toString() for action in window_actions(user.window.menuBar()) for key in action.shortcuts()
    )
    assert keys.most_common(1)[0][1] == 1


def window_actions(menu):
    for action in menu.actions():
        yield action
        if action.menu():
            yield from window_actions(action.menu())


def test_the_status_bar_tells_selected_layers_of_another_phase_apart(user):
    text = 'layer { name: "a" type: "Input" top: "a" }\n'
    user.open(text + 'layer { name: "b" type: "Input" top: "b" include { phase: TRAIN } }\n')
    user.session.select([0, 1])
    user.qtbot.waitUntil(lambda: user.widget("Status").text().endswith("2 selected (1 not in TEST)"))
