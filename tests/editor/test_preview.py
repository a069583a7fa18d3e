import subprocess
import sys
from threading import Event

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from compute.forward_context import FORWARDS
from compute.preview.cards import Role
from editor.preview.pane import PreviewPane
from editor.session import Session
from params.net.snapshot import Snapshot
from params.rewrites.adding import add_layer
from params.syntax.edits import TextEdit
from params.syntax.paths import parse_path
from tests.shared import ROOT

EXAMPLE = ROOT / "resources" / "examples" / "pooling_and_lrn.prototxt"
PATIENCE = 60_000  # a first run compiles kernels
LEFT = Qt.MouseButton.LeftButton


class Viewer:
    """Works the pane as a person would."""

    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.session = Session(Snapshot.open(EXAMPLE))
        self.pane = PreviewPane(self.session)
        self.pane.set_device("cpu")
        self.canvas = self.pane.canvas
        qtbot.addWidget(self.pane)
        self.pane.resize(770, 660)
        self.pane.show()
        qtbot.waitExposed(self.pane)

    def settled(self):
        self.qtbot.waitUntil(lambda: self.pane.is_current, timeout=PATIENCE)
        return self.pane.preview

    def choose(self, name):
        self.session.select([self.session.snapshot.find_layer(name)])

    def select(self, name):
        self.choose(name)
        return self.settled()

    def preview_edits(self, old, new):
        session = self.session
        start = session.committed.text.index(old, session.committed.node(session.current).start)
        session.preview_edits([TextEdit(start, start + len(old), new)])

    def control(self, name):
        return next(child for child in self.pane.findChildren(QWidget) if child.accessibleName() == name)

    def click(self, name):
        self.qtbot.mouseClick(self.control(name), LEFT)

    def pick(self, name, entry):
        menu = self.control(name).menu()
        menu.aboutToShow.emit()
        next(action for action in menu.actions() if action.text() == entry).trigger()
        return self.settled()

    def spot(self, title, down, across):
        body = next(placed.body for placed in self.canvas.cards() if placed.card.title == title)
        return QPointF(body.left() + across * body.width(), body.top() + down * body.height()).toPoint()


@pytest.fixture
def viewer(qtbot):
    viewer = Viewer(qtbot)
    yield viewer
    viewer.pane.shutdown()


@pytest.fixture
def gate(monkeypatch):
    """ReLU waits until this is set."""
    opened, relu = Event(), FORWARDS["ReLU"]
    monkeypatch.setitem(FORWARDS, "ReLU", lambda step: opened.wait(10) and relu(step))
    yield opened
    opened.set()


def test_it_says_what_to_do_and_then_draws_the_selection(viewer, qtbot):
    assert viewer.canvas.accessibleDescription() == "Select a layer to see what it does."
    with qtbot.waitSignal(viewer.pane.device_changed, timeout=PATIENCE) as device:
        viewer.choose("pool1")
    assert device.args == ["Preview on CPU", ""]
    assert viewer.settled().card(Role.OUTPUT).detail == "1×3×24×24 · MAX 3×3 / 2"


def test_a_tried_value_is_drawn_before_it_is_committed(viewer, qtbot):
    viewer.select("pool1")
    with qtbot.waitSignal(viewer.pane.drawn):
        viewer.preview_edits("stride: 2", "stride: 3")
    assert viewer.pane.preview.card(Role.OUTPUT).detail == "1×3×16×16 · MAX 3×3 / 3"


def test_after_a_layer_is_added_the_window_paints_before_the_worker_starts(viewer):
    viewer.select("pool1")
    viewer.session.rewrite(add_layer(viewer.session.committed, "LRN", "pool1"))
    assert viewer.canvas.stale
    assert not viewer.pane.jobs.worker.busy
    assert not viewer.pane.is_current
    viewer.settled()
    shown = viewer.pane.shown_request
    assert shown.snapshot is viewer.session.snapshot
    assert shown.snapshot.layers[shown.layer].type_name == "LRN"


def test_after_a_layer_is_rewired_the_window_paints_before_the_worker_starts(viewer):
    viewer.select("pool1")
    viewer.preview_edits('bottom: "norm1"', 'bottom: "data"')
    assert viewer.canvas.stale
    assert not viewer.pane.jobs.worker.busy
    assert not viewer.pane.is_current
    viewer.settled()
    shown = viewer.pane.shown_request
    assert shown.snapshot.layers[shown.layer].bottoms == ("data",)


def test_each_step_of_a_drag_starts_the_worker_at_once(viewer):
    viewer.select("pool1")
    for stride in (3, 4):
        viewer.preview_edits("stride: 2", f"stride: {stride}")
        assert viewer.pane.jobs.worker.busy
        viewer.settled()


def test_alpha_changes_the_pixels_on_screen(viewer):
    viewer.select("norm1")
    viewer.pick("Options", "Link the colour scales")
    ball = viewer.spot("= Output", 0.7, 0.25)
    before = viewer.canvas.grab().toImage().pixelColor(ball)
    viewer.preview_edits("1e-4", "5e-4")
    viewer.settled()
    assert viewer.canvas.grab().toImage().pixelColor(ball).green() < before.green() - 10


def test_pointing_and_arrow_keys_move_the_window(viewer, qtbot):
    viewer.select("pool1")
    qtbot.mouseMove(viewer.canvas, viewer.spot("Output", 0.02, 0.98))
    qtbot.waitUntil(lambda: viewer.settled().card(Role.INPUT).window == (0, 46, 3, 49))
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Left):
        qtbot.keyClick(viewer.canvas, key)
    assert viewer.settled().card(Role.DETAIL).result.window[:2] == (2, 22)


def test_the_wheel_zooms_both_maps_and_a_double_click_resets(viewer, qtbot):
    viewer.select("pool1")
    corner, at = viewer.spot("Output", 0.9, 0.9), QPointF(viewer.spot("Input", 0.3, 0.3))
    before = viewer.canvas.grab().toImage().pixelColor(corner)
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(viewer.canvas, QWheelEvent(at, at, QPoint(), QPoint(0, 600), *plain))
    assert viewer.canvas.grab().toImage().pixelColor(corner) != before
    qtbot.mouseDClick(viewer.canvas, LEFT, pos=at.toPoint())
    assert viewer.canvas.grab().toImage().pixelColor(corner) == before


def test_a_click_among_all_channels_chooses_one(viewer, qtbot):
    viewer.select("relu1")
    tiles = viewer.pick("Channel", "All channels").card(Role.OUTPUT).tiles
    assert (tiles.count, tiles.across) == (16, 6)
    qtbot.mouseClick(viewer.canvas, LEFT, pos=viewer.spot("Output", 0.4, 0.05))
    assert viewer.settled().view_options.channel == 6
    qtbot.keyClick(viewer.canvas, Qt.Key.Key_PageDown)
    viewer.pick("Channel", "All channels")
    assert viewer.control("Channel").text() == "Channel 7 of 16 ▾"


def test_a_pinned_result_stays_beside_the_next(viewer):
    viewer.select("pool1")
    viewer.pick("Compare", "Pin this result")
    viewer.preview_edits("stride: 2", "stride: 3")
    assert viewer.settled().card(Role.PINNED).detail == "stride 2 1×3×24×24"
    viewer.pick("Compare", "Pin this result")
    assert "Pinned" not in [card.title for card in viewer.settled().cards]


def test_the_show_list_reaches_the_filters(viewer, qtbot):
    viewer.select("conv1")
    qtbot.keyClick(viewer.control("Show"), Qt.Key.Key_Down)
    assert viewer.settled().card(Role.WEIGHTS).detail == "16×3×5×5"


def test_a_filler_field_shows_its_distribution(viewer):
    viewer.select("conv1")
    viewer.session.focus_field(parse_path("convolution_param.weight_filler.type"))
    assert viewer.settled().cards[0].title == "Distribution"
    viewer.session.focus_field(parse_path("convolution_param.stride"))
    assert viewer.settled().cards[0].title == "Input"


def test_options_set_the_size_and_refuse_a_decimal_comma(viewer, qtbot):
    viewer.select("pool1")
    menu = viewer.control("Options").menu()
    menu.popup(QPoint())
    for name, text in (("Size", "9x5"), ("Amplitude", "1,5")):
        qtbot.keyClicks(viewer.control(name), text)
        qtbot.keyClick(viewer.control(name), Qt.Key.Key_Return)
    menu.close()
    given = viewer.settled().card(Role.INPUT)
    assert given.detail == "1×3×9×5" and given.scale.high > 200


def test_options_work_though_the_net_states_more_means_than_an_image_has(viewer, qtbot):
    means = "mean_value: 128 " * 4
    shape = "input_param { shape { dim: 1 dim: 4 dim: 8 dim: 8 } }"
    net = f'layer {{ name: "x" type: "Input" top: "x" {shape} transform_param {{ {means} }} }}'
    viewer.session.load(Snapshot.parse(net), None)
    viewer.select("x")
    menu = viewer.control("Options").menu()
    menu.popup(QPoint())
    assert viewer.control("Mean").text() == "128 128 128 128"
    viewer.control("Seed").setValue(7)
    menu.close()
    assert viewer.pane.controls.source.test_pattern.seed == 7


def test_tab_goes_from_one_option_to_the_next(viewer, qtbot):
    viewer.select("pool1")
    menu = viewer.control("Options").menu()
    menu.popup(QPoint())
    viewer.control("Size").setFocus()
    qtbot.keyClick(viewer.control("Size"), Qt.Key.Key_Tab)
    assert menu.focusWidget() is viewer.control("Amplitude")
    menu.close()


def test_an_invalid_setting_shows_its_cause_and_no_picture(viewer):
    viewer.select("norm1")
    viewer.preview_edits("local_size: 5", "local_size: 4")
    assert not viewer.settled().cards
    assert "local_size must be odd" in viewer.canvas.accessibleDescription()


def test_a_long_run_marks_the_old_picture_and_can_be_cancelled(viewer, gate, qtbot):
    viewer.select("pool1")
    qtbot.keyClick(viewer.control("Route"), Qt.Key.Key_Down)
    assert viewer.canvas.stale and not viewer.pane.is_current
    qtbot.waitUntil(viewer.control("Cancel preview").isVisible)
    viewer.click("Cancel preview")
    gate.set()
    assert not viewer.settled().cards and "cancelled" in viewer.canvas.accessibleDescription()
    viewer.click("Run again")
    assert viewer.settled().notes[0].startswith("Through the net")


def test_a_fault_of_ours_is_reported_and_the_pane_lives_on(viewer, monkeypatch):
    monkeypatch.setitem(FORWARDS, "ReLU", lambda step: 1 / 0)
    assert "ZeroDivisionError" in viewer.select("relu1").fault
    assert viewer.select("prob").card(Role.DETAIL)


def test_nothing_is_computed_while_hidden(viewer, qtbot):
    shown = viewer.select("pool1")
    viewer.pane.hide()
    viewer.choose("prob")
    qtbot.wait(60)
    assert viewer.pane.preview is shown
    viewer.pane.show()
    assert viewer.settled().kept.name == "prob"


def test_an_image_goes_through_the_net_and_a_bad_file_says_why(viewer, tmp_path):
    viewer.select("data")
    Image.new("RGB", (9, 9), (1, 2, 3)).save(tmp_path / "photo.png")
    viewer.pane.open_input(tmp_path / "photo.png")
    assert viewer.settled().kept.values()[0, :, 0, 0].tolist() == [3, 2, 1]
    viewer.pane.open_input(tmp_path / "gone.npy")
    assert "gone.npy cannot be read" in viewer.settled().fault


@pytest.mark.parametrize("size", [(900, 230), (500, 130), (140, 50), (2200, 900)])
def test_the_cards_stay_within_any_size(viewer, size):
    viewer.pane.resize(*size)
    for name in ("conv1", "pool2", "prob"):
        viewer.select(name)
        viewer.canvas.repaint()
        assert viewer.pane.size().toTuple() == size or size[0] < 500  # its least width
        assert all(placed.frame.right() <= max(size[0], 500) for placed in viewer.canvas.cards())


def test_importing_the_pane_loads_no_heavy_library():
    code = "import sys, editor.preview.pane; print({'numpy', 'numba', 'cupy', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"
