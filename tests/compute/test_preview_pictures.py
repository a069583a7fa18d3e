import numpy as np
import pytest
from PIL import Image

from compute.inputs.options import ImageOptions
from compute.preview.cards import Bars, Role, Scale, Tokens, Variant
from compute.preview.chart_cards import LineChart, Stroke
from compute.preview.comparison import comparable_fields, comparison_for
from compute.preview.previewer import Previewer
from compute.preview.request import InputOptions, Request, Route, Shown, Subject, ViewOptions
from compute.preview.run_request import RunCallbacks
from compute.preview.statistics import quantize
from params.net.snapshot import Snapshot
from params.syntax.paths import parse_path
from tests.compute.nets import input_layer, layer, noise, stored
from tests.compute.test_preview import CONVOLUTION, fed, net_of, one, preview_of

POOLING = "pooling_param { kernel_size: 2 stride: 2 }"
LSTM = "recurrent_param { num_output: 6 }"


@pytest.fixture
def photo(tmp_path):
    """Orange on the left and blue on the right."""
    image = Image.new("RGB", (8, 8), (200, 120, 10))
    image.paste((5, 40, 220), (4, 0, 8, 8))
    image.save(tmp_path / "photo.png")
    return ((None, tmp_path / "photo.png"),)


def deep(kind, settings, channels):
    return Snapshot.parse(
        input_layer("data", 1, 3, 8, 8)
        + layer(
            "Convolution", "conv", "data", f"convolution_param {{ num_output: {channels} kernel_size: 1 }}"
        )
        + layer(kind, "it", "conv", settings)
    )


def test_pooling_takes_the_photos_own_colours(photo):
    preview = preview_of(deep("Pooling", POOLING, 96), source=InputOptions(files=photo))
    for role in (Role.INPUT, Role.OUTPUT):
        rgb = preview.card(role).rgb
        assert (tuple(rgb[:3]), tuple(rgb[-3:])) == ((200, 120, 10), (5, 40, 220))
    assert "in place of its 96 channels" in preview.notes[0] and "resized to 8×8" in preview.notes[0]
    real = preview_of(deep("Pooling", POOLING, 96), source=InputOptions(files=photo, real_channels=True))
    assert real.kept.tensor.shape == (1, 96, 4, 4)


@pytest.mark.parametrize("bgr", [True, False])
def test_a_prepared_image_is_shown_in_its_own_colours(photo, bgr):
    source = InputOptions(Route.NET, files=photo, image_options=ImageOptions((104, 117, 123), "", 0.017, bgr))
    preview = one("Pooling", POOLING, (1, 3, 8, 8), source=source)
    assert tuple(preview.card(Role.OUTPUT).rgb[:3]) == (200, 120, 10)


def test_a_grouped_convolution_gets_channels_mixed_from_the_photo(photo):
    preview = preview_of(deep("Convolution", CONVOLUTION % "group: 2", 16), source=InputOptions(files=photo))
    assert preview.notes[0].startswith("it alone, on 16 channels mixed from photo.png")
    assert len(set(preview.card(Role.OUTPUT).pixels)) > 1


def test_a_photo_goes_through_the_net_once_weights_are_loaded(photo):
    source = InputOptions(files=photo, image_options=ImageOptions())
    weights = stored(conv=[noise(4, 3, 1, 1), noise(4)])
    assert preview_of(deep("ReLU", "", 4), source=source).route is Route.ALONE
    assert preview_of(deep("ReLU", "", 4), source=source, weights=weights).route is Route.NET


def test_it_opens_on_a_varied_channel_and_marks_the_dead_ones(tmp_path):
    values = abs(noise(1, 6, 5, 5)) * np.array([0, 1, 0, 3, 9, 0.1]).reshape(6, 1, 1)
    source = fed(tmp_path, values)
    assert one("ReLU", "", values.shape, source=source).view_options.channel == 4
    options = ViewOptions(all_channels=True, ranked=True)
    tiles = one("ReLU", "", values.shape, source=source, view_options=options).card(Role.OUTPUT).tiles
    assert (tiles.channels, tiles.dead) == ((4, 3, 1, 5, 0, 2), {0, 2})


def test_the_initial_channel_holds_still_during_an_edit():
    previewer = Previewer()
    nets = [net_of("Convolution", CONVOLUTION % f"dilation: {n}", (1, 5, 20, 20)) for n in range(1, 6)]
    assert len({previewer.preview(Request(net, 1, device="cpu")).view_options.channel for net in nets}) == 1


def test_scales_are_separate_until_linked_and_diverge_for_signed_values(tmp_path):
    source = fed(tmp_path, [[1, 2], [3, 4]])
    own = one("Power", "power_param { shift: -2 }", (1, 1, 2, 2), source=source)
    given, output = own.card(Role.INPUT).scale, own.card(Role.OUTPUT).scale
    assert (given.low, given.high, given.diverging) == (1, 4, False)
    assert (output.low, output.high, output.diverging) == (-2, 2, True)
    linked = one(
        "Power",
        "power_param { shift: -2 }",
        (1, 1, 2, 2),
        source=source,
        view_options=ViewOptions(linked=True),
    )
    assert linked.card(Role.INPUT).scale == linked.card(Role.OUTPUT).scale


def test_global_pooling_shows_a_page_of_channels():
    options = ViewOptions(channel=70)
    bars = one(
        "Pooling", "pooling_param { global_pooling: true }", (1, 100, 7, 7), view_options=options
    ).card(Role.OUTPUT)
    assert isinstance(bars, Bars) and (bars.first, bars.length, bars.highlighted) == (64, 32, (6,))


@pytest.mark.parametrize("route", Route)
def test_tokens_of_unknown_shape_are_not_an_image(route):
    python = layer("Python", "words", "", 'python_param { module: "m" layer: "l" }')
    net = Snapshot.parse(python + layer("Embed", "it", "words", "embed_param { input_dim: 9 num_output: 4 }"))
    for index, role in ((0, Role.OUTPUT), (1, Role.INPUT)):
        card = preview_of(net, index, source=InputOptions(route)).card(role)
        assert isinstance(card, Tokens) and set(card.values) <= set(range(9))


@pytest.mark.parametrize("route", Route)
def test_an_lstm_runs_only_the_stream_on_show(tmp_path, route):
    source = fed(tmp_path, values := noise(5, 4, 3), route)
    preview = one("LSTM", LSTM, (5, 4, 3), (5, 4), source=source, view_options=ViewOptions(item=2))
    assert (preview.extents.items, preview.kept.tensor.shape) == (4, (5, 1, 6))
    alone = one("LSTM", LSTM, (5, 1, 3), (5, 1), source=fed(tmp_path, values[:, 2:3], route))
    assert preview.kept.values() == pytest.approx(alone.kept.values())


def test_concat_shows_the_bottom_that_the_channel_comes_from():
    preview = one("Concat", "", (1, 4, 5, 5), (1, 6, 5, 5), view_options=ViewOptions(channel=7))
    assert preview.card(Role.DETAIL).lines == ("Channel 7 is channel 3 of in1.",)
    assert preview.card(Role.INPUT).pixels == preview.card(Role.OUTPUT).pixels


def test_a_loss_explains_its_number():
    preview = one("SoftmaxWithLoss", "", (1, 10), (1,))
    cost = float(preview.card(Role.DETAIL).lines[0].rpartition("= ")[2])
    assert cost == pytest.approx(preview.card(Role.OUTPUT).value, rel=1e-3)


def test_what_cannot_be_computed_is_a_note_and_a_bad_setting_an_error():
    assert one("Python", 'python_param { module: "m" layer: "l" }', (1, 4)).is_limit
    assert one("Unheard", "", (1, 4)).is_limit
    broken = one("LRN", "lrn_param { local_size: 4 }", (1, 3, 4, 4))
    assert broken.fault and not broken.is_limit


@pytest.mark.parametrize(
    ("kind", "settings", "field", "values"),
    [
        ("Pooling", POOLING, "pooling_param.pool", "MAX AVE STOCHASTIC"),
        ("Pooling", POOLING, "pooling_param.stride", "1 2 3 4 5 6"),
        ("LRN", "", "lrn_param.local_size", "1 3 5 7 9 11"),
        ("LRN", "lrn_param { alpha: 1e-4 }", "lrn_param.alpha", "1e-5 3e-5 0.0001 0.0003 0.001 0.01"),
    ],
)
def test_a_field_is_compared_over_its_choices_or_a_range(kind, settings, field, values):
    net = net_of(kind, settings, (1, 8, 12, 12))
    comparison = comparison_for(net, 1, parse_path(field))
    assert comparison.path in comparable_fields(net, 1)
    assert "engine" not in (path[-1][0] for path in comparable_fields(net, 1))
    preview = preview_of(net, comparison=comparison)
    variants = [card for card in preview.cards if isinstance(card, Variant)]
    assert [card.title for card in variants] == values.split()
    assert len({(card.picture.pixels, card.picture.scale) for card in variants}) == len(variants)
    (current,) = (card for card in variants if card.is_current)
    assert current.picture.pixels == preview.card(Role.OUTPUT).pixels


@pytest.mark.parametrize("subject", [Subject.WEIGHTS, Subject.INNER_VALUES])
def test_weights_and_gates_can_be_pinned(subject):
    options = ViewOptions(Shown(subject))
    pinned = one("LSTM", LSTM, (5, 1, 3), (5, 1), view_options=options).kept
    wider = one("LSTM", LSTM.replace("6", "9"), (5, 1, 3), (5, 1), view_options=options, pinned=pinned)
    assert wider.card(Role.PINNED).cells[0] in (6, 24)


def test_a_slow_layer_is_shown_before_its_variants(monkeypatch):
    monkeypatch.setattr("compute.preview.previewer._INTERIM_AFTER_SECONDS", -1)
    net, previewer, early = net_of("Pooling", POOLING, (1, 3, 8, 8)), Previewer(), []
    request = Request(
        net, 1, device="cpu", comparison=comparison_for(net, 1, parse_path("pooling_param.pool"))
    )
    for _ in range(2):  # the second time, the variants are remembered
        whole = previewer.preview(request, RunCallbacks(interim=early.append))
    (interim,) = early
    assert interim.card(Role.OUTPUT) == whole.card(Role.OUTPUT)
    assert interim.card(Role.VARIANT).picture is None and whole.card(Role.VARIANT).picture


@pytest.mark.parametrize("field", ["kernel_size", "stride", "global_pooling"])
def test_a_compared_value_replaces_the_fields_that_it_rules_out(field):
    net = net_of("Pooling", "pooling_param { kernel_h: 2 kernel_w: 3 stride_h: 1 stride_w: 2 }", (1, 4, 9, 9))
    preview = preview_of(net, comparison=comparison_for(net, 1, parse_path(f"pooling_param.{field}")))
    variants = [card for card in preview.cards if isinstance(card, Variant)]
    assert len(variants) > 1 and all(card.picture for card in variants)


def saved_curve_label(saved_text, text):
    preview = preview_of(Snapshot.parse(text), saved=Snapshot.parse(saved_text))
    (chart,) = (card for card in preview.cards if isinstance(card, LineChart))
    return next((line.label for line in chart.lines if line.stroke is Stroke.SAVED), None)


def lrn(name, alpha, phase="TEST"):
    return layer("LRN", name, "x", f"lrn_param {{ alpha: {alpha} }} include {{ phase: {phase} }}", "y")


def test_the_saved_curve_is_that_of_the_namesake_in_the_same_phase():
    before = input_layer("x", 1, 8, 4, 4) + lrn("norm", 1, "TRAIN")
    assert saved_curve_label(before + lrn("norm", 2), before + lrn("norm", 2)) is None
    assert saved_curve_label(before + lrn("norm", 2), before + lrn("norm", 3)) == "as saved: alpha 2"


def test_the_saved_curve_follows_a_rename_but_not_a_change_of_type():
    source = input_layer("x", 1, 8, 4, 4)
    assert saved_curve_label(source + lrn("norm", 2), source + lrn("other", 3)) == "as saved: alpha 2"
    assert saved_curve_label(source + layer("ReLU", "norm", "x"), source + lrn("norm", 3)) is None


@pytest.mark.filterwarnings("error")
def test_values_out_of_range_have_a_place_on_a_scale():
    values = np.array([np.nan, -np.inf, 0.5, np.inf], np.float32)
    assert quantize(values, Scale(0, 1), 10).tolist() == [0, 0, 5, 9]
