"""The close-up, LRN's cards and a solver's curve, worked in the window."""

import pytest
from PIL import Image, ImageChops

from compute.preview.cards import Role
from compute.preview.chart_cards import ChannelBars, RateChart
from compute.preview.close_up import CloseUp, StepCell, TogglePlay
from editor.preview.card_painter import ChooseCell, ChooseChannel, painter_for
from editor.preview.pen import Fonts
from tests.editor.user import LEFT, naming

PATIENCE = 60_000  # a first run compiles kernels
NET = """
layer { name: "x" type: "Input" top: "x" input_param { shape { dim: 1 dim: 8 dim: 5 dim: 7 } } }
layer { name: "pool" type: "Pooling" bottom: "x" top: "pool" pooling_param { kernel_size: 3 stride: 2 } }
layer { name: "norm" type: "LRN" bottom: "x" top: "norm" }
"""
SOLVER = 'net: "n"\nbase_lr: 0.01\nlr_policy: "step"\ngamma: 0.1\nstepsize: 1000\nmax_iter: 4000\n'


def canvas_of(user):
    return user.window.panes.preview.canvas


def shown(user, kind):
    """The first card of this kind with its place, once the preview is up to date."""
    user.qtbot.waitUntil(lambda: user.window.panes.preview.is_current, timeout=PATIENCE)
    return next(placed for placed in canvas_of(user).cards() if isinstance(placed.card, kind))


def previewing(user, name):
    user.open(NET).select_layer(name)
    user.choose("view.layout.preview")
    user.qtbot.waitUntil(lambda: bool(canvas_of(user).preview.cards), timeout=PATIENCE)
    canvas_of(user).setFocus()


def click(user, kind, action):
    placed, canvas = shown(user, kind), canvas_of(user)
    spots = painter_for(placed.card).hotspots(placed, placed.card, Fonts(canvas.font()))
    spot = next(spot for spot in spots if spot.action == action)
    user.qtbot.mouseClick(canvas, LEFT, pos=spot.box.center().toPoint())


def cell(user):
    return shown(user, CloseUp).card.result.window[:2]


def test_buttons_keys_and_cells_move_the_window(user):
    previewing(user, "pool")
    click(user, CloseUp, ChooseCell(0, 2))
    assert shown(user, CloseUp).card.source.window == (0, 4, 3, 7)
    click(user, CloseUp, StepCell(1))
    assert cell(user) == (1, 0)
    user.press(".", ".", ".")
    assert cell(user) == (0, 0)
    user.press(",")
    assert cell(user) == (1, 2)


def test_play_slides_the_window_until_it_is_paused_or_another_layer_is_chosen(user):
    previewing(user, "pool")
    click(user, CloseUp, ChooseCell(0, 0))
    click(user, CloseUp, TogglePlay())
    user.qtbot.waitUntil(lambda: cell(user)[0] == 1, timeout=PATIENCE)
    user.press("Space")
    assert not canvas_of(user).playing
    user.press("Space")
    assert canvas_of(user).playing
    user.session.select([2])
    assert not canvas_of(user).playing


def test_a_click_on_a_bar_shows_its_channel(user):
    previewing(user, "norm")
    click(user, ChannelBars, ChooseChannel(6))
    bars = shown(user, ChannelBars).card
    assert (bars.selected, bars.summed) == (6, range(4, 8))


def test_play_is_exported_as_a_gif_with_a_frame_for_each_window(user, tmp_path):
    previewing(user, "pool")
    shown(user, CloseUp)
    user.will(naming(path := tmp_path / "play.gif")).choose("export.animation")
    user.qtbot.waitUntil(path.exists, timeout=PATIENCE)
    with Image.open(path) as gif:
        first = gif.convert("RGB")
        assert gif.n_frames == 6
        gif.seek(1)
        assert ImageChops.difference(first, gif.convert("RGB")).getbbox()


def test_a_solver_opens_on_its_curve_which_follows_an_edit_and_the_pointer(user):
    user.open(SOLVER, "solver.prototxt")
    canvas = canvas_of(user)
    assert shown(user, RateChart).card.schedule.rate(1000) == pytest.approx(0.001)
    user.type_into("gamma", "0.5")
    placed = shown(user, RateChart)
    assert placed.card.role is Role.PICTURE
    assert placed.card.reading(1000) == "iteration 1,000: 0.005 (as saved: 0.001)"
    before = canvas.grab().toImage()
    user.qtbot.mouseMove(canvas, placed.body.center().toPoint())
    user.qtbot.waitUntil(lambda: canvas.grab().toImage() != before)


def test_a_solvers_curve_can_be_copied(user, qapp):
    qapp.clipboard().clear()
    user.open(SOLVER, "solver.prototxt")
    shown(user, RateChart)
    user.choose("export.copy")
    assert not qapp.clipboard().image().isNull()
    qapp.clipboard().clear()
