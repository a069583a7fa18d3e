"""A chain that is computed in one pass gives what its layers do one by one, and hides none of them."""

import numpy as np
import pytest

from compute.device import Device
from compute.engine.chains import SinglePass
from compute.errors import ComputeError
from compute.job import Job
from compute.runner import Runner
from compute.weights import StoredBlob, Weights
from params.net.snapshot import Snapshot
from params.rewrites.values import set_fields
from tests.compute.nets import input_layer, layer, noise

pytestmark = pytest.mark.usefixtures("eager_winograd")
X = {"x": noise(2, 8, 13, 12)}


def conv(name, bottom, settings="kernel_size: 3 pad: 1"):
    return layer("Convolution", name, bottom, f"convolution_param {{ num_output: 8 {settings} }}")


def after(top, *kinds):
    """Layers in place. Each kind is a type, and then any settings."""
    parts = (kind.partition(" ") for kind in kinds)
    return "".join(
        layer(kind, f"{top}{n}", top, settings, top) for n, (kind, _, settings) in enumerate(parts)
    )


SCALE = "Scale scale_param { bias_term: true }"
BLOCK = conv("c", "x") + after("c", "BatchNorm", SCALE) + layer("Eltwise", "y", "x c") + after("y", "ReLU")
# Each with the number of single passes that it takes.
NETS = {
    "residual": (BLOCK, 1),
    "two branches": (conv("a", "x") + conv("b", "x", "kernel_size: 1") + layer("Eltwise", "y", "b a"), 2),
    "depthwise": (
        conv("y", "x", "kernel_size: 3 group: 8 bias_term: false") + after("y", "Bias", "PReLU"),
        1,
    ),
    "capped": (conv("y", "x") + after("y", "ReLU6 relu6_param { negative_slope: -9 }"), 1),
    "no convolution": (
        layer("BatchNorm", "y", "x") + after("y", SCALE, "ReLU relu_param { negative_slope: 0.1 }"),
        1,
    ),
    "out of order": (conv("y", "x") + after("y", "ReLU", "BatchNorm", "ReLU", "ReLU"), 3),
    "read twice": (conv("c", "x") + layer("ReLU", "r", "c") + layer("Eltwise", "y", "r c"), 3),
    "added to itself": (conv("c", "x") + layer("Eltwise", "y", "c c"), 2),
    "dense": (
        layer("InnerProduct", "y", "x", "inner_product_param { num_output: 7 }") + after("y", "PReLU"),
        1,
    ),
    "batch statistics": (
        conv("y", "x") + after("y", "BatchNorm batch_norm_param { use_global_stats: false }"),
        1,
    ),
    "another axis": (conv("y", "x") + after("y", "Scale scale_param { axis: 2 }"), 1),
    "weighted sum": (
        conv("c", "x") + layer("Eltwise", "y", "x c", "eltwise_param { coeff: 1 coeff: -2 }"),
        1,
    ),
    "SegNet's BN": (conv("y", "x") + after("y", "BN bn_param { bn_mode: INFERENCE }", "ReLU"), 1),
    "SegNet's BN that learns": (conv("y", "x") + after("y", "BN bn_param { bn_mode: LEARN }", "ReLU"), 2),
    "PSPNet's BN": (conv("y", "x") + after("y", "BN bn_param { frozen: true }", "ReLU"), 1),
    "product": (conv("c", "x") + layer("Eltwise", "y", "x c", "eltwise_param { operation: PROD }"), 1),
}


def job_of(layers, inputs=X):
    """With uneven weights, and a last layer that only reads the blob y."""
    snapshot = Snapshot.parse(input_layer("x", *X["x"].shape) + layers + layer("Flatten", "end", "y"))
    random = np.random.default_rng(0)
    blobs = {
        result.layer.name: tuple(
            StoredBlob(np.float32(w + random.uniform(0.01, 0.1, w.shape))) for w in result.weights
        )
        for result in Runner(Device()).run_each(Job(snapshot, inputs))
        if result.weights
    }
    return Job(snapshot, inputs, Weights(blobs))


def one_by_one(job):
    return {result.layer.name: result.tops[0] for result in Runner(Device()).run_each(job)}


def assert_near(got, wanted):
    np.testing.assert_allclose(got, wanted, atol=5e-5 * np.abs(wanted[np.isfinite(wanted)]).max())


@pytest.fixture
def passes(monkeypatch):
    """The results of the single passes that were tried."""
    results, compute = [], SinglePass.compute
    monkeypatch.setattr(SinglePass, "compute", lambda *given: results.append(compute(*given)) or results[-1])
    return results


@pytest.mark.parametrize(("layers", "count"), NETS.values(), ids=NETS)
def test_every_blob_is_as_if_computed_alone(passes, layers, count):
    job, runner = job_of(layers), Runner(Device())
    wanted = one_by_one(job)
    passes.clear()
    assert_near(runner.run_to(job, "end").tops[0], wanted["end"])
    assert len(passes) == count and all(passes)
    for name in reversed(wanted):
        assert_near(runner.run_to(job, name).tops[0], wanted[name])


def test_a_plan_serves_new_inputs_of_any_shape():
    job, runner = job_of(BLOCK), Runner(Device())
    for seed, height in enumerate([13, 13, 13, 20, 13]):
        other = Job(job.snapshot, {"x": noise(2, 8, height, 12, seed=seed)}, job.weights)
        assert_near(runner.run_to(other, "end").tops[0], one_by_one(other)["end"])


def test_new_inputs_leave_no_old_results_behind():
    job, runner, sizes = job_of(BLOCK), Runner(Device()), set()
    for seed in range(4):
        runner.run_to(Job(job.snapshot, {"x": noise(*X["x"].shape, seed=seed)}, job.weights), "end")
        sizes.add(runner.store.cache.size)
    assert len(sizes) == 1


def test_an_edit_recomputes_only_its_own_chain_and_those_after_it(passes):
    job, runner = (
        job_of(conv("a", "x") + after("a", "ReLU") + conv("y", "a") + after("y", "ReLU relu_param { }")),
        Runner(Device()),
    )
    runner.run_to(job, "end")
    edited = Job(Snapshot.parse(job.snapshot.text.replace("{ }", "{ negative_slope: 2 }")), X, job.weights)
    wanted = one_by_one(edited)["end"]
    passes.clear()
    assert_near(runner.run_to(edited, "end").tops[0], wanted)
    assert len(passes) == 1


def test_an_edit_of_one_stage_of_a_chain_changes_its_numbers():
    job = job_of(conv("y", "x") + after("y", "BatchNorm batch_norm_param { eps: 0.25 }", "Scale", "ReLU"))
    runner, snapshot = Runner(Device()), job.snapshot
    for eps in (0.25, 9, 0.25):
        snapshot = snapshot.apply(set_fields(snapshot, "y0", {"batch_norm_param.eps": eps}))
        edited = Job(snapshot, X, job.weights)
        assert_near(runner.run_to(edited, "end").tops[0], one_by_one(edited)["end"])


def test_a_chain_starts_after_a_blob_that_is_cached():
    job, runner, told = job_of(BLOCK), Runner(Device()), []
    runner.run_to(job, "c0")
    watched = Job(job.snapshot, X, job.weights, progress=lambda *step: told.append(step))
    assert_near(runner.run_to(watched, "end").tops[0], one_by_one(job)["end"])
    assert told == [(3, 4), (4, 4)]


@pytest.mark.parametrize("odd", [np.nan, np.inf])
def test_an_odd_value_reaches_only_the_cells_that_see_it(odd):
    values = X["x"].copy()
    values[1, 2, 5, 5] = odd
    job = job_of(BLOCK, {"x": values})
    assert_near(Runner(Device()).run_to(job, "end").tops[0], one_by_one(job)["end"])


def test_a_fault_in_mid_chain_is_told_by_its_own_layer():
    job = job_of(BLOCK)
    weights = Weights({**job.weights.layers, "c1": (StoredBlob(noise(3)), StoredBlob(noise(3)))})
    with pytest.raises(ComputeError, match="Layer c1 cannot run: its first learned blob is 8"):
        Runner(Device()).run_to(Job(job.snapshot, X, weights), "end")
