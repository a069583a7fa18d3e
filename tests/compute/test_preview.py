import re

import numpy as np
import pytest
from PIL import Image

from compute.device import Device
from compute.errors import Cancelled
from compute.inputs.options import Pattern, TestPattern
from compute.job import Job
from compute.preview.cards import NOT_A_NUMBER, TOO_LOW, Bars, HeatMap, Number, Role, format_value
from compute.preview.previewer import Previewer, compose
from compute.preview.request import InputOptions, Request, Route, Shown, Subject, ViewOptions
from compute.preview.run_request import RunCallbacks
from compute.runner import Runner
from params.net.snapshot import Snapshot
from params.syntax.paths import parse_path
from tests.compute.nets import CASES, input_layer, layer, noise, stored
from tests.shared import CORPUS, needs_shared

LAST_CELL = ViewOptions(cell=(0.999, 0.999))
CONVOLUTION = "convolution_param { num_output: 4 kernel_size: 3 %s }"


def net_of(kind, settings, *shapes):
    names = [f"in{slot}" for slot in range(len(shapes))]
    inputs = "".join(input_layer(name, *shape) for name, shape in zip(names, shapes, strict=True))
    return Snapshot.parse(inputs + layer(kind, "it", " ".join(names), settings))


def preview_of(snapshot, index=-1, **options):
    return Previewer().preview(Request(snapshot, index % len(snapshot.layers), device="cpu", **options))


def one(kind, settings, *shapes, **options):
    return preview_of(net_of(kind, settings, *shapes), **options)


def fed(tmp_path, values, route=Route.ALONE):
    np.save(tmp_path / "in.npy", values)
    return InputOptions(route, files=((None, tmp_path / "in.npy"),))


def brightness(card):
    return np.frombuffer(card.pixels, np.uint8).mean()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_layer_of_the_reference_nets_previews_in_every_way(case):
    snapshot, previewer = Snapshot.open(case / "net.prototxt"), Previewer()
    for index in (index for index in snapshot.wiring.active if snapshot.layers[index].tops):
        first = previewer.preview(Request(snapshot, index, InputOptions(Route.NET), device="cpu"))
        assert first.cards, first.fault
        for shown, _ in first.offered:
            view_options = ViewOptions(shown, 9, 99, 9, all_channels=True)
            assert previewer.preview(Request(snapshot, index, view_options=view_options, device="cpu")).cards


@pytest.mark.parametrize(
    ("kind", "settings", "shapes"),
    [
        ("Pooling", "pooling_param { kernel_size: 1 stride: 2 }", [(1, 2, 4, 4)]),
        ("LRN", "", [(1, 3, 3, 3)]),
        ("Convolution", CONVOLUTION % "pad: 1", [(1, 3, 4, 4)]),
        ("ReLU", "", [(2, 9)]),
        ("LSTM", "recurrent_param { num_output: 2 }", [(3, 1, 2), (3, 1)]),
    ],
)
def test_every_device_gives_the_same_cards(device, kind, settings, shapes):
    snapshot = net_of(kind, settings, *shapes)
    job = Job(snapshot, {f"in{slot}": noise(*shape) for slot, shape in enumerate(shapes)}, extras=True)
    here, there = (Runner(each).run_to(job, len(shapes)) for each in (Device(), device))
    for shown, _ in compose(here, ViewOptions()).offered:
        first, second = (compose(result, ViewOptions(shown)).cards for result in (here, there))
        assert [(card.title, card.footers) for card in first] == [
            (card.title, card.footers) for card in second
        ]


@pytest.mark.parametrize("settings", ["pad: 1 stride: 2", "pad: 3 dilation: 2", "group: 2", "pad: 5"])
@pytest.mark.parametrize("cell", [(0, 0), (0.5, 0.3), (0.999, 0.999)])
def test_the_terms_shown_for_a_convolution_add_up(settings, cell):
    block = CONVOLUTION % f"{settings} bias_filler {{ value: 0.5 }}"
    line = (
        one("Convolution", block, (1, 4, 9, 9), view_options=ViewOptions(channel=3, cell=cell))
        .card(Role.DETAIL)
        .lines[0]
    )
    *terms, total = map(
        float, re.findall(r"-?[\d.]+(?:e-\d+)?", re.sub(r"\(.*?\)| (?=\d)", "", line).replace("−", "-"))
    )
    assert len(terms) == 3 and sum(terms) == pytest.approx(total, abs=3e-3)


@pytest.mark.parametrize("subject", [Subject.OUTPUT, Subject.RATIO, Subject.DIFFERENCE])
@pytest.mark.parametrize("opening_alpha", [1e-4, 1])
def test_alpha_visibly_changes_the_picture(subject, opening_alpha):
    nets = [net_of("LRN", f"lrn_param {{ alpha: {opening_alpha * by} }}", (1, 8, 27, 27)) for by in (0, 1, 3)]
    previews = [
        preview_of(
            net,
            view_options=ViewOptions(Shown(subject), channel=0, linked=True),
            as_selected=nets[1].layers[1],
        )
        for net in nets
    ]
    none, some, more = (brightness(preview.card(Role.OUTPUT)) for preview in previews)
    assert none - 10 > some > more + 5


def test_marked_cells_leave_the_scale_alone(tmp_path):
    source = fed(tmp_path, [[np.nan, 0, 2, 0], [0, 0, 0, 0], [3, 0, 4, 0], [0, 0, 0, 0]])
    preview = one("Pooling", "pooling_param { kernel_size: 1 stride: 2 }", (1, 1, 4, 4), source=source)
    given, output = preview.card(Role.INPUT), preview.card(Role.OUTPUT)
    assert (given.marks, output.marks, output.pixels[-1]) == ((NOT_A_NUMBER,), (TOO_LOW,), TOO_LOW)
    assert (output.scale.low, output.scale.high) == (2, 4)
    assert output.footers[0] == "min 2 · mean 3 · max 4 · 6 out of range"


def test_a_vector_has_bars_and_its_top_five(tmp_path):
    preview = one("AbsVal", "", (1, 1000), source=fed(tmp_path, -np.arange(1000)))
    assert isinstance(preview.card(Role.OUTPUT), Bars)
    scores = one("Softmax", "", (1, 7), source=fed(tmp_path, [0, 5, 1, 6, 2, 4, 3]))
    assert [index for index, _ in scores.card(Role.DETAIL).entries] == [3, 1, 5, 6, 4]


def test_a_loss_is_a_number_on_valid_labels():
    card = one("SoftmaxWithLoss", "", (64, 10), (64,)).card(Role.OUTPUT)
    assert isinstance(card, Number) and card.value > 0


def test_pickers_reach_every_plane_of_five_axes(tmp_path):
    values = noise(2, 3, 4, 5, 6)
    view_options = ViewOptions(item=1, channel=2, slice=3, cell=(0, 0))
    preview = one("Power", "", values.shape, source=fed(tmp_path, values), view_options=view_options)
    assert (preview.extents.items, preview.extents.channels, preview.extents.slices) == (2, 3, 4)
    assert preview.card(Role.OUTPUT).reading.endswith(format_value(values[1, 2, 3, 0, 0]))


def test_an_lstm_shows_units_against_time_and_its_gates():
    net = net_of("LSTM", "recurrent_param { num_output: 6 }", (20, 2, 3), (20, 2))
    output = preview_of(net).card(Role.OUTPUT)
    assert (output.cells, output.axes) == ((6, 20), ("units", "time"))
    assert preview_of(net).card(Role.OTHER_INPUT).values == (0, *[1] * 19)
    gates = preview_of(net, view_options=ViewOptions(Shown(Subject.INNER_VALUES))).cards
    assert [card.title for card in gates] == ["Input gate", "Forget gate", "Output gate", "Candidate", "Cell"]


def test_debug_tells_what_its_ring_costs():
    ring = one("Debug", "debug_param { max_stored_batches: 100 }", (8, 3, 10, 10), (8,)).card(Role.DETAIL)
    assert ring.lines[1].startswith("100 × 2,408 values = 963.2 kB")


def test_a_filler_shows_what_it_draws():
    fillers = 'weight_filler { type: "uniform" min: 2 max: 3 } bias_filler { value: 7 }'
    net = net_of("Convolution", CONVOLUTION % fillers, (1, 16, 5, 5))
    weights = preview_of(net, field=parse_path("convolution_param.weight_filler.max"))
    scale = weights.card(Role.DISTRIBUTION).scale
    assert 2 <= scale.low < 2.1 and 2.9 < scale.high <= 3
    assert (
        preview_of(net, field=parse_path("convolution_param.bias_filler")).kept.values().tolist() == [7] * 4
    )


def test_a_filler_of_the_oldest_format_is_found():
    old = 'layer { name: "c" type: "conv" num_output: 2 kernelsize: 1 bias_filler { value: 7 } }'
    net = Snapshot.parse(f'input: "x" input_dim: [1, 1, 2, 2] layers {{ {old} bottom: "x" top: "c" }}')
    assert preview_of(net, field=parse_path("layer.bias_filler")).kept.values().tolist() == [7, 7]


def test_the_picture_says_whose_weights_it_rests_on():
    net, filters = net_of("Convolution", CONVOLUTION % "", (1, 3, 5, 5)), noise(4, 3, 3, 3)
    assert "random weights (no .caffemodel is loaded)" in preview_of(net).notes
    loaded = preview_of(
        net, weights=stored(it=[filters, noise(4)]), view_options=ViewOptions(Shown(Subject.WEIGHTS))
    )
    assert "weights from the loaded file" in loaded.notes
    assert (loaded.kept.values() == filters).all() and loaded.card(Role.WEIGHTS).tiles.count == 4
    assert preview_of(net, weights=stored(it=[noise(9)])).notes[1].startswith("random weights for it")


def test_an_image_is_carried_through_the_net(tmp_path):
    Image.new("RGB", (20, 20), (10, 20, 30)).save(tmp_path / "photo.png")
    net = Snapshot.parse(
        net_of("Power", "power_param { scale: 2 }", (9, 3, 4, 4)).text + layer("ReLU", "last", "it")
    )
    preview = preview_of(net, source=InputOptions(Route.NET, files=((None, tmp_path / "photo.png"),)))
    assert preview.kept.values()[:, :, 0, 0].tolist() == [[60, 40, 20]]
    assert preview.notes[0].startswith("Through the net from in0: photo.png · photo.png is prepared as BGR")


def test_size_batch_and_amplitude_shape_the_test_tensor():
    for route in Route:
        source = InputOptions(route, TestPattern(Pattern.IMPULSE, 5), size=(6, 7), batch=2)
        values = one("ReLU", "", (10, 3, 50, 50), source=source).kept.values()
        assert (values.shape, values.max(), np.count_nonzero(values)) == ((2, 3, 6, 7), 5, 6)


def test_unknown_sizes_get_a_stand_in_that_is_named():
    python = layer("Python", "source", "", 'python_param { module: "m" layer: "l" }')
    preview = preview_of(Snapshot.parse(python + layer("LRN", "it", "source")))
    assert preview.notes[1] == "the shape of source is unknown, so 1×3×32×32 is assumed"


def test_a_layer_that_cannot_run_is_named_and_those_before_it_still_preview():
    text = net_of("LRN", "lrn_param { local_size: 4 }", (1, 3, 4, 4)).text + layer("ReLU", "last", "it")
    net, source = Snapshot.parse(text), InputOptions(Route.NET)
    assert preview_of(net, source=source).fault.startswith("Layer it cannot run: local_size must be odd")
    assert isinstance(preview_of(net, 0, source=source).card(Role.OUTPUT), HeatMap)


def test_a_pinned_result_is_compared_with_the_next():
    pinned = one("Power", "power_param { shift: 1 }", (1, 2, 4, 4)).kept
    preview = one(
        "Power",
        "power_param { shift: 3 }",
        (1, 2, 4, 4),
        pinned=pinned,
        view_options=ViewOptions(Shown(Subject.CHANGE)),
    )
    assert preview.card(Role.PINNED).detail.startswith("shift 1")
    assert preview.kept.values() == pytest.approx(2)


def test_a_run_can_be_cancelled():
    with pytest.raises(Cancelled):
        Previewer().preview(
            Request(net_of("ReLU", "", (1, 4)), 1, InputOptions(Route.NET)),
            RunCallbacks(cancelled=lambda: True),
        )


@needs_shared
def test_a_training_net_previews_without_its_database():
    net = Snapshot.open(CORPUS / "BVLC__caffe" / "mnist__lenet_train_test.prototxt")
    for route in Route:
        assert all(preview_of(net, index, source=InputOptions(route)).cards for index in net.wiring.active)
