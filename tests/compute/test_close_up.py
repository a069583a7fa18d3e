"""What the previews of Pooling and LRN show is held against the forward pass."""

import re
from itertools import product

import numpy as np
import pytest

from compute.device import Device
from compute.inputs.memo import Memo
from compute.job import Job
from compute.preview.card_context import CardContext
from compute.preview.cards import OVERHANG, PADDING, Explanation, Role, format_value
from compute.preview.chart_cards import ChannelBars, LineChart, Stroke
from compute.preview.close_up import CloseUp
from compute.preview.previewer import compose
from compute.preview.request import ViewOptions
from compute.runner import Runner
from params.net.snapshot import Snapshot
from params.schema.declarations.state import Phase
from tests.compute.nets import input_layer, layer, noise

BLOCKS = {"Pooling": "pooling_param", "LRN": "lrn_param"}
WINDOWS = [
    "kernel_size: 3 stride: 2",
    "kernel_size: 3 stride: 2 pad: 1",
    "kernel_size: 3 stride: 2 round_mode: FLOOR",
    "kernel_size: 2 stride: 3",
    "kernel_h: 2 kernel_w: 5 stride_h: 1 stride_w: 3 pad_h: 1 pad_w: 2",
    "kernel_size: 10 stride: 4",
    "global_pooling: true",
]


def run(kind, settings, values, device=None, phase=Phase.TEST, dialect=None):
    text = input_layer("x", *values.shape) + layer(kind, "it", "x", f"{BLOCKS[kind]} {{ {settings} }}")
    snapshot = Snapshot.parse(text, dialect, phase=phase)
    return Runner(device or Device()).run_to(Job(snapshot, {"x": values}, extras=True), 1)


def cards_at(result, row, column, channel=0, saved=None):
    rows, columns = result.tops[0].shape[2:]
    options = ViewOptions(channel=channel, cell=((row + 0.5) / rows, (column + 0.5) / columns))
    return compose(result, options, context=CardContext(result.device, Memo(), saved=saved))


def only(kind, preview):
    (card,) = (card for card in preview.cards if isinstance(card, kind))
    return card


def in_window(grid):
    top, left, bottom, right = grid.window
    return [grid.at(*place) for place in product(range(top, bottom), range(left, right))]


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?[\d.]+(?:e-?\d+)?", text.replace("−", "-"))]


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("method", ["MAX", "AVE"])
def test_the_cells_in_each_window_give_its_output(method, window):
    values = noise(1, 2, 10, 12)
    result = run("Pooling", f"pool: {method} {window}", values)
    for place, expected in np.ndenumerate(result.tops[0][0, 1]):
        preview = cards_at(result, *place, channel=1)
        close_up, line = only(CloseUp, preview), only(Explanation, preview).lines[0]
        cells = in_window(close_up.source)
        numbers = [cell for cell in cells if not isinstance(cell, str)]
        if not numbers:
            assert "wholly outside" in line
            continue
        assert in_window(close_up.result) == [expected]
        assert line.endswith(f"= {format_value(expected, 3)}")
        if method == "MAX":
            assert max(numbers) == close_up.source.at(*close_up.source.ringed) == expected
            assert values[0, 1][close_up.source.ringed] == expected
        else:
            _, total, divisor, _ = numbers_in(line)
            assert divisor == len(numbers) + cells.count(PADDING)
            assert sum(numbers) / divisor == pytest.approx(expected, abs=1e-6)
            assert total == pytest.approx(sum(numbers), rel=1e-3)


@pytest.mark.parametrize("phase", [Phase.TRAIN, Phase.TEST])
def test_stochastic_pooling_shows_its_draw_or_its_weighted_mean(phase):
    result = run("Pooling", "pool: STOCHASTIC kernel_size: 3 stride: 2", abs(noise(1, 1, 8, 8)), phase=phase)
    for place, expected in np.ndenumerate(result.tops[0][0, 0]):
        preview = cards_at(result, *place)
        grid = only(CloseUp, preview).source
        if phase is Phase.TRAIN:
            assert grid.at(*grid.ringed) == expected
        else:
            squares, total, _ = numbers_in(only(Explanation, preview).lines[0])
            assert grid.ringed is None
            assert squares / total == pytest.approx(expected, rel=2e-3)


def test_an_average_counts_padding_but_not_overhang(device):
    result = run("Pooling", "pool: AVE kernel_size: 3 stride: 2 pad: 1", np.full((1, 1, 4, 4), 8), device)
    preview = cards_at(result, 2, 2)
    assert (
        in_window(only(CloseUp, preview).source) == [8, PADDING, OVERHANG, PADDING, PADDING] + [OVERHANG] * 4
    )
    assert only(Explanation, preview).lines == ("mean of 4 cells = 8 ÷ 4 = 2",)
    assert only(Explanation, preview).remarks == (
        "3 cells of padding, counted as 0",
        "5 cells of overhang, left out of the count",
        "size = ceil((4 + 2·1 − 3) / 2) + 1 = 3",
        "the last window hangs over by 1",
    )


def test_the_first_of_equal_values_wins(device):
    result = run("Pooling", "kernel_size: 3 stride: 2 pad: 1", np.ones((1, 1, 6, 6)), device)
    assert only(CloseUp, cards_at(result, 0, 1)).source.ringed == (0, 1)


def test_what_floor_drops_and_a_stride_skips_is_marked():
    preview = cards_at(run("Pooling", "kernel_size: 2 stride: 3 round_mode: FLOOR", noise(1, 1, 7, 8)), 1, 2)
    grid = only(CloseUp, preview).source
    assert (grid.unread_rows, grid.unread_columns) == ({2, 5, 6}, {2, 5})
    assert preview.card(Role.INPUT).covered == (0, 0, 5, 8)
    assert "the last window stops short by 2 rows" in only(Explanation, preview).remarks


def test_mycaffe_raises_an_empty_output_to_one_cell():
    preview = cards_at(run("Pooling", "kernel_size: 5", noise(1, 1, 3, 3), dialect="mycaffe"), 0, 0)
    assert (
        "size = ceil((3 + 2·0 − 5) / 1) + 1 = −1, which MyCaffe raises to 1"
        in only(Explanation, preview).remarks
    )


def test_a_large_window_is_sampled_but_its_winner_is_exact(device):
    values = np.zeros((1, 1, 200, 300))
    values[0, 0, 101, 7] = 5
    close_up = only(CloseUp, cards_at(run("Pooling", "global_pooling: true", values, device), 0, 0))
    assert max(len(close_up.source.rows), len(close_up.source.columns)) <= 20
    assert (close_up.source.ringed, close_up.result.values, close_up.can_move) == ((101, 7), ((5,),), False)


@pytest.mark.parametrize("region", ["ACROSS_CHANNELS", "WITHIN_CHANNEL"])
@pytest.mark.parametrize("place", [(0, 0, 0), (2, 3, 4), (5, 5, 6)])
def test_the_gain_the_formula_and_the_curve_of_lrn_give_its_output(device, region, place):
    values, (channel, row, column) = noise(1, 6, 6, 7), place
    result = run("LRN", f"local_size: 3 alpha: 0.9 k: 2 norm_region: {region}", values, device)
    preview = cards_at(result, row, column, channel)
    own, expected = values[0][place], device.to_host(result.tops[0])[0]

    x, k, alpha, n, squares, beta, _, gain, y = numbers_in(only(Explanation, preview).lines[0])
    assert [x / (k + alpha / n * squares) ** beta, x * gain, y] == pytest.approx(
        [expected[place]] * 3, rel=5e-3
    )
    picture = preview.card(Role.PICTURE)
    shown = np.frombuffer(picture.pixels, np.uint8).reshape(6, 7) / 252
    np.testing.assert_allclose(shown, expected[channel] / values[0, channel], atol=0.005)
    curve = np.array(only(LineChart, preview).lines[-1].points)
    assert np.interp(own, *curve.T) == pytest.approx(expected[place], abs=2e-3)
    if region == "WITHIN_CHANNEL":
        summed = [cell for cell in in_window(only(CloseUp, preview).source) if cell != PADDING]
    else:
        bars = only(ChannelBars, preview)
        assert bars.outputs == tuple(expected[:, row, column])
        summed = [bars.inputs[bars.channels.index(each)] for each in bars.summed]
    assert sum(value**2 for value in summed) == pytest.approx(squares, rel=1e-3)


def test_the_curve_as_saved_is_that_of_the_saved_layer():
    values = abs(noise(1, 8, 4, 4))
    before, now = (run("LRN", settings, values) for settings in ("local_size: 7", "local_size: 3 alpha: 4"))
    _, saved, current = only(LineChart, cards_at(now, 1, 1, 3, before.layer)).lines
    _, unedited = only(LineChart, cards_at(before, 1, 1, 3, before.layer)).lines
    assert (saved.stroke, saved.points) == (Stroke.SAVED, unedited.points)
    assert (saved.label, current.label) == ("as saved: alpha 1, local_size 7", "alpha 4, local_size 3")


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("Pooling", "kernel_size: 3 stride: 2"), ("Pooling", "global_pooling: true"), ("LRN", "")],
)
def test_no_whole_tensor_leaves_the_device(kind, settings, monkeypatch):
    values, fetched = noise(1, 64, 100, 100), []
    result, to_host = run(kind, settings, values), Device.to_host
    monkeypatch.setattr(Device, "to_host", lambda *given: fetched.append(given[1].size) or to_host(*given))
    cards_at(result, 0, 0)
    assert 0 < sum(fetched) < values.size / 5


def test_a_close_up_that_is_cropped_for_a_small_pane_keeps_its_window():
    result = run("Pooling", "kernel_size: 3 stride: 2 pad: 1", noise(1, 1, 12, 12))
    for place in np.ndindex(result.tops[0].shape[2:]):
        whole = only(CloseUp, cards_at(result, *place)).source
        cropped = whole.cropped(4, 5)
        assert (len(cropped.rows), len(cropped.columns)) == (4, 5)
        assert in_window(cropped) == in_window(whole)
        assert whole.cropped(2, 5) == whole
