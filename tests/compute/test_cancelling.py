"""Long work is done in pieces: it can be cancelled inside a layer, and the pieces add up to the whole."""

from itertools import count

import numpy as np
import pytest

from compute import cancellation
from compute.cancellation import Cancellable, Pace
from compute.device import Device
from compute.engine.dependencies import net_inputs
from compute.errors import Cancelled
from compute.job import Job
from compute.kernels.cpu import CpuKernels
from compute.kernels.matmul import matmul
from compute.layers import convolution
from compute.preview.statistics import statistics
from compute.runner import Runner
from compute.weights.fillers import fill
from params.net.snapshot import Snapshot
from params.schema.declarations.filler import FillerParameter
from tests.compute.nets import assert_close, noise, run_one, top_of
from tests.shared import DATA

IMAGES = (2, 3, 13, 11)
LAYERS = [
    ("Pooling", "pooling_param { pool: AVE kernel_size: 5 stride: 2 pad: 3 }", IMAGES),
    ("Pooling", "pooling_param { pool: MAX kernel_size: 4 stride: 1 }", IMAGES),
    ("Pooling", "pooling_param { pool: AVE kernel_size: 5 pad: 2 }", IMAGES),
    ("Pooling", "pooling_param { pool: STOCHASTIC kernel_size: 3 }", IMAGES),
    ("Pooling", "pooling_param { pool: AVE global_pooling: true }", (2, 30, 13, 11)),
    ("SPP", "spp_param { pyramid_height: 3 }", (2, 30, 13, 11)),
    ("LRN", "lrn_param { alpha: 2 }", (2, 9, 13, 11)),
    ("LRN", "lrn_param { alpha: 2 norm_region: WITHIN_CHANNEL }", IMAGES),
    ("Convolution", "convolution_param { num_output: 6 kernel_size: 3 group: 3 }", IMAGES),
    ("Convolution", "convolution_param { num_output: 9 kernel_size: 1 }", IMAGES),
    ("Deconvolution", "convolution_param { num_output: 4 kernel_size: 3 stride: 2 }", IMAGES),
    ("InnerProduct", "inner_product_param { num_output: 17 }", IMAGES),
    ("Interp", "interp_param { zoom_factor: 2 }", IMAGES),
    ("Softmax", "", IMAGES),
    ("ELU", "", IMAGES),
    ("BNLL", "", IMAGES),
    ("PReLU", "", IMAGES),
    ("ArgMax", "argmax_param { top_k: 3 out_max_val: true }", IMAGES),
    ("ArgMax", "argmax_param { axis: 1 top_k: 2 }", IMAGES),
]


def after(checks):
    """A `cancelled` that turns true once it has been asked that often."""
    asked = count()
    return lambda: next(asked) >= checks


def use_tiny_pieces(monkeypatch):
    monkeypatch.setattr(cancellation, "PIECE_STEPS", 200)


@pytest.mark.parametrize("case", ["pool_k999", "deconv_k4444"])
def test_a_huge_window_is_cancelled_in_mid_layer(case):
    snapshot = Snapshot.open(DATA / "cases" / f"{case}.prototxt")
    inputs = {next(iter(net_inputs(snapshot))): noise(*snapshot.outcomes[0].tops[0])}
    with pytest.raises(Cancelled):
        Runner(Device()).run_to(Job(snapshot, inputs, cancelled=after(12)), 1)


@pytest.mark.parametrize(("kind", "settings", "shape"), LAYERS)
def test_pieces_give_what_the_whole_does(device, monkeypatch, kind, settings, shape):
    bottom = np.round(noise(*shape), 1)  # with ties
    whole = top_of(Device(), kind, settings, bottom)
    use_tiny_pieces(monkeypatch)
    assert_close(top_of(device, kind, settings, bottom), whole)


@pytest.mark.parametrize(("kind", "settings", "shape"), LAYERS)
def test_a_layer_is_cancelled_between_its_pieces(device, monkeypatch, kind, settings, shape):
    weights = [Device().to_host(blob) for blob in run_one(Device(), kind, settings, noise(*shape)).weights]
    use_tiny_pieces(monkeypatch)
    monkeypatch.setattr(device, "pace", Pace())
    with pytest.raises(Cancelled):
        run_one(device, kind, settings, noise(*shape), weights=weights, cancelled=after(2))


@pytest.mark.parametrize("threads", [1, 3])
def test_one_plane_is_cut_into_rows(monkeypatch, threads):
    kernels, plane = CpuKernels(threads), noise(1, 1, 90, 11)
    whole = kernels.lrn_within(plane, 5, 1, 0.75)
    use_tiny_pieces(monkeypatch)
    assert_close(kernels.lrn_within(plane, 5, 1, 0.75), whole)
    with pytest.raises(Cancelled), Cancellable(after(2), Pace()):
        kernels.lrn_within(plane, 5, 1, 0.75)


def test_deconvolution_by_cell_gives_what_it_does_by_tap(device, monkeypatch):
    settings = "convolution_param { num_output: 6 group: 2 kernel_size: 5 stride: 2 pad: 1 dilation: 2 }"
    by_tap = top_of(device, "Deconvolution", settings, noise(2, 4, 3, 2))
    monkeypatch.setattr(convolution, "_PIECE_VALUES", 1)
    monkeypatch.setattr(convolution, "_MOST_UNROLLED_BYTES", 0)
    monkeypatch.delattr(convolution, "_add_by_tap")
    assert_close(top_of(device, "Deconvolution", settings, noise(2, 4, 3, 2)), by_tap)


def test_a_product_is_tiled_along_every_axis(monkeypatch):
    left, right = noise(3, 19, 40), noise(2, 3, 40, 23)
    use_tiny_pieces(monkeypatch)
    assert_close(matmul(np, left, right), left @ right)


@pytest.mark.parametrize("kind", ["uniform", "gaussian", "xavier", "msra", "positive_unitball"])
def test_weights_are_drawn_in_pieces_with_the_same_values(monkeypatch, kind):
    def draw():
        return fill(FillerParameter(type=kind, sparse=3), (7, 51), np.random.default_rng(1))

    whole = draw()
    use_tiny_pieces(monkeypatch)
    np.testing.assert_array_equal(draw(), whole)
    with pytest.raises(Cancelled), Cancellable(after(2), Pace()):
        draw()


def test_statistics_are_gathered_in_pieces(monkeypatch):
    values = noise(1000)
    values[100:300] = np.nan
    use_tiny_pieces(monkeypatch)
    found = statistics(values, Device())
    wanted = np.nanmin(values), np.nanmean(values), np.nanmax(values), 200
    assert_close((found.low, found.mean, found.high, found.marked), wanted)
    assert_close(found.sample, values[~np.isnan(values)])
    with pytest.raises(Cancelled), Cancellable(after(2), Pace()):
        statistics(values, Device())


def test_a_queue_is_emptied_after_each_piece():
    events = []
    with Cancellable(None, Pace(2, lambda: events.append("finish"))):
        events.extend(cancellation.pieces(3, cancellation.PIECE_STEPS))
    assert events == [slice(0, 2), "finish", slice(2, 3)]


@pytest.mark.parametrize("checks", range(0, 80, 7))
def test_planning_is_cancelled_and_the_runner_goes_on_afterwards(checks):
    text = 'layer { name: "data" type: "Input" top: "b0" input_param { shape { dim: [1, 2] } } }\n'
    text += "".join(
        f'layer {{ name: "l{i}" type: "Power" bottom: "b{i}" top: "b{i + 1}" power_param {{ shift: 1 }} }}\n'
        for i in range(30)
    )
    runner, job = Runner(Device()), Job(Snapshot.parse(text), {"b0": np.zeros((1, 2))})
    # The job itself has no test for cancellation, so only the planning can notice.
    with pytest.raises(Cancelled), Cancellable(after(checks), Pace()):
        runner.run_to(job, "l29")
    assert runner.run_to(job, "l29").tops[0].tolist() == [[30, 30]]
