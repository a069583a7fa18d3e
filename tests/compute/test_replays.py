"""Small chains that run again and again are replayed in one call, with no change to any result."""

import random

import numpy as np
import pytest

from compute.device import Device
from compute.engine.replays import JOINING_RUN
from compute.job import Job
from compute.kernels.threads import LaunchTable
from compute.runner import Runner
from compute.weights import StoredBlob, Weights
from params.rewrites.values import set_fields
from tests.compute.nets import layer, noise
from tests.compute.test_fusion import SCALE, after, assert_near, conv, job_of, one_by_one

pytestmark = pytest.mark.usefixtures("eager_winograd")
SHAPE = 2, 8, 13, 12
RUNS = JOINING_RUN + 2
STEM = conv("a", "x") + after("a", "BatchNorm", SCALE, "ReLU")
DENSE = layer("InnerProduct", "y", "d", "inner_product_param { num_output: 7 }")
DEEP = (
    STEM
    + conv("b", "a")
    + layer("Eltwise", "c", "a b")
    + after("c", "PReLU")
    + layer("Pooling", "p", "c", "pooling_param { kernel_size: 3 stride: 2 }")
    + layer("LRN", "n", "p")
    + layer("Flatten", "d", "n")
    + DENSE
    + after("y", "Dropout", "Softmax")
)
# Each with the number of replays in a run.
NETS = {
    "all kinds": (DEEP, 1),
    "read from outside": (STEM + conv("b", "a") + conv("y", "b") + layer("AbsVal", "aside", "a"), 1),
    "around a curve": (STEM + conv("b", "a") + after("b", "TanH") + conv("d", "b") + DENSE, 2),
    "two operands": (layer("TanH", "t", "x") + STEM + conv("b", "a") + layer("Eltwise", "y", "t b"), 1),
    "only views": (layer("Flatten", "d", "x") + layer("Dropout", "y", "d"), 1),
    "random pooling": (
        STEM + layer("Pooling", "y", "a", "phase: TRAIN pooling_param { pool: STOCHASTIC kernel_size: 2 }"),
        1,
    ),
    "NumPy in between": (STEM + layer("Dropout", "d", "a", "phase: TRAIN") + DENSE, 0),
    "NumPy at the end": (STEM + layer("Dropout", "y", "a", "phase: TRAIN"), 0),
}


@pytest.fixture
def replays(monkeypatch):
    made, call = [], LaunchTable.__call__
    monkeypatch.setattr(LaunchTable, "__call__", lambda table: made.append(call(table)))
    return made


def on_input(job, seed, **options):
    return Job(job.snapshot, {"x": noise(*SHAPE, seed=seed)}, job.weights, **options)


def warmed(job, **options):
    runner = Runner(Device(), **options)
    for seed in range(RUNS):
        runner.run_to(on_input(job, seed), "end")
    return runner


@pytest.mark.parametrize(("layers", "count"), NETS.values(), ids=NETS)
def test_each_run_keeps_its_own_result(replays, layers, count):
    job, runner = job_of(layers), Runner(Device())
    jobs = [on_input(job, seed) for seed in range(RUNS)]
    results = [runner.run_to(each, "end") for each in jobs]
    assert len(replays) == count * (RUNS - JOINING_RUN)
    for each, result in zip(jobs, results, strict=True):
        np.testing.assert_array_equal(result.tops[0], Runner(Device()).run_to(each, "end").tops[0])
    wanted = one_by_one(jobs[-1])
    for name in reversed(wanted):
        assert_near(runner.run_to(jobs[-1], name).tops[0], wanted[name])


def test_an_odd_value_spoils_only_its_own_cells_and_its_own_run(replays):
    job = job_of(STEM + conv("y", "a"))
    runner, odd = warmed(job), on_input(job, 9)
    odd.inputs["x"][1, 2, 5, 5] = np.nan
    assert_near(runner.run_to(odd, "end").tops[0], one_by_one(odd)["end"])
    told, replays[:] = [], []
    assert_near(runner.run_to(on_input(job, 10), "end").tops[0], one_by_one(on_input(job, 10))["end"])
    runner.run_to(on_input(job, 11, progress=lambda *step: told.append(step)), "end")
    assert len(replays) == 2 and told == [(5, 6), (6, 6)]


@pytest.mark.parametrize("budget", [60_000, 200_000, 400_000])
def test_a_recording_counts_against_the_budget(budget):
    job = job_of(DEEP)
    runner = warmed(job, budget=budget)
    assert_near(runner.run_to(job, "end").tops[0], one_by_one(job)["end"])
    unjoined = Runner(Device())
    unjoined.run_to(job, "end")
    assert runner.store.cache.size <= budget
    assert warmed(job).store.cache.size > 1.5 * unjoined.store.cache.size


@pytest.mark.parametrize("has_weights", [True, False])
def test_a_replay_outlasts_edits_before_it(replays, has_weights):
    job, runner = job_of(DEEP), Runner(Device())
    for slope in range(RUNS):
        net = job.snapshot.apply(set_fields(job.snapshot, "a2", {"relu_param.negative_slope": slope}))
        edited = Job(net, job.inputs, job.weights if has_weights else None)
        assert_near(runner.run_to(edited, "end").tops[0], one_by_one(edited)["end"])
    assert len(replays) == RUNS - JOINING_RUN


EDITS = [
    ("a2", "relu_param.negative_slope", [0, 0.5]),
    ("p", "pooling_param.pool", ["MAX", "AVE"]),
    ("n", "lrn_param.alpha", [1, 7]),
    ("c", "eltwise_param.operation", ["SUM", "MAX"]),
    ("y0", "phase", ["TRAIN", "TEST"]),
    ("b", "bottom", ["a", "x"]),
]


@pytest.mark.parametrize("seed", range(6))
def test_any_turn_of_inputs_edits_and_targets_equals_a_fresh_run(replays, seed):
    chance, job, runner = random.Random(seed), job_of(DEEP), Runner(Device())
    net, inputs, weights = job.snapshot, job.inputs, job.weights
    for step in range(120):
        way = chance.random()
        if way < 0.15:
            name, path, values = chance.choice(EDITS)
            net = net.apply(set_fields(net, name, {path: chance.choice(values)}))
        elif way < 0.2:
            name = chance.choice(["a", "b", "y"])
            blobs = tuple(StoredBlob(-blob.values) for blob in weights.layers[name])
            weights = Weights({**weights.layers, name: blobs})
        elif way < 0.9:
            inputs = {"x": noise(*SHAPE, seed=step)}
        job, target = Job(net, inputs, weights), chance.choice(["end"] * 8 + ["n", "y", "b"])
        assert_near(runner.run_to(job, target).tops[0], one_by_one(job)[target])
    assert replays
