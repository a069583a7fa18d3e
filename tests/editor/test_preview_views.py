import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QPushButton

from compute.preview.cards import Preview, Role
from editor.preview.zoom import Zoom
from params.syntax.paths import parse_path
from tests.editor.test_preview import LEFT, viewer  # noqa: F401 (a fixture)

pytestmark = pytest.mark.usefixtures("viewer")


@pytest.fixture
def pooling(request):
    shown = request.getfixturevalue("viewer")
    shown.select("pool1")
    return shown


def test_the_two_pictures_are_large_accessible_children(pooling):
    pooling.pick("Compare", "Values of pool")
    pane = QAccessible.queryAccessibleInterface(pooling.pane)
    places = {
        pane.child(i).text(QAccessible.Text.Name): pane.child(i).rect() for i in range(pane.childCount())
    }
    for name in ("Input", "Output"):
        assert min(places[name].width(), places[name].height()) >= 280
        assert places[name].contains(pooling.canvas.mapToGlobal(pooling.spot(name, 0.5, 0.5)))


def test_a_click_takes_a_variant_as_one_undo_step(pooling, qtbot):
    before = pooling.session.committed.text
    pooling.pick("Compare", "Values of pool")
    qtbot.mouseClick(pooling.canvas, LEFT, pos=pooling.spot("AVE", 0.5, 0.5))
    assert [
        card.title for card in pooling.settled().cards if card.role is Role.VARIANT and card.is_current
    ] == ["AVE"]
    assert pooling.session.committed.text == before.replace("pool: MAX", "pool: AVE", 1)
    pooling.session.history.undo()
    assert pooling.session.committed.text == before


def test_a_comparison_follows_the_current_field(pooling):
    pooling.pick("Compare", "Values of pool")
    pooling.session.focus_field(parse_path("pooling_param.stride"))
    assert pooling.control("Compare").text() == "Compare: stride ▾"
    assert pooling.settled().card(Role.VARIANT).title == "1"
    assert Role.VARIANT not in [card.role for card in pooling.pick("Compare", "Stop comparing").cards]


def test_pointing_at_the_input_chooses_the_window_around_the_pointer(pooling, qtbot):
    qtbot.mouseMove(pooling.canvas, pooling.spot("Input", 11.5 / 48, 41.5 / 48))
    qtbot.waitUntil(lambda: pooling.settled().card(Role.INPUT).window == (10, 40, 13, 43))


def test_a_zoomed_map_shows_its_numbers(pooling):
    pooling.pick("Channel", "Red")
    pooling.canvas.zoom = Zoom(0.5, 0.5, 1 / 48)  # one cell of the input
    image = pooling.canvas.grab().toImage()
    colours = {image.pixel(pooling.spot("Input", 0.5, across / 100)) for across in range(35, 65)}
    assert len(colours) > 2


def test_a_cut_caption_opens_with_a_click(pooling, qtbot):
    pooling.canvas.show_preview(Preview(cards=pooling.pane.preview.cards, notes=("a long note",) * 90))
    before = max(placed.frame.bottom() for placed in pooling.canvas.cards())
    qtbot.mouseClick(pooling.canvas, LEFT, pos=QPointF(100, pooling.canvas.height() - 10).toPoint())
    assert max(placed.frame.bottom() for placed in pooling.canvas.cards()) < before - 40


def test_the_heading_names_the_layer_and_its_settings(pooling):
    assert pooling.pane.preview.heading == "pool1 · Pooling · MAX 3×3 / 2"


def test_the_controls_wrap_in_a_narrow_pane(pooling):
    pooling.pane.resize(300, 600)
    pooling.select("conv1")
    controls = pooling.pane.controls
    buttons = [button for button in controls.findChildren(QPushButton) if button.isVisible()]
    assert len(buttons) == 5 and all(controls.rect().contains(button.geometry()) for button in buttons)
    assert controls.width() == 300


def test_the_controls_take_brief_texts_before_they_wrap(pooling, qtbot):
    pooling.pane.resize(1600, 600)
    pooling.select("conv1")
    pooling.pick("Compare", "Values of kernel_size")
    controls, compare = pooling.pane.controls, pooling.control("Compare")
    one_line, spare = controls.height(), compare.x() - pooling.control("Options").geometry().right()
    pooling.pane.resize(1600 - spare - 120, 600)
    assert (controls.height(), controls.copy.text()) == (one_line, "Copy")
    pooling.pane.resize(1600, 600)
    assert (controls.copy.text(), compare.text()) == ("Copy picture", "Compare: kernel_size ▾")


def test_a_photo_shows_at_once_though_no_layer_was_selected(pooling, tmp_path):
    pooling.session.select([])
    Image.new("RGB", (9, 9), (200, 120, 10)).save(tmp_path / "photo.png")
    pooling.pane.open_input(tmp_path / "photo.png")
    assert tuple(pooling.settled().card(Role.INPUT).rgb[:3]) == (200, 120, 10)
