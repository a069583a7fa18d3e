import sys

import numpy as np
import pytest

from compute.cancellation import Cancellable, Pace
from compute.device import Device
from compute.engine.dependencies import NetInput, needed_inputs
from compute.errors import Cancelled, ComputeError
from compute.forward_context import FORWARDS
from compute.job import Job
from compute.runner import Runner
from params.net.snapshot import Snapshot
from params.net.state import State
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.proto import load_proto
from tests.compute.nets import assert_close, blobs_of, input_layer, layer, noise, replaced, stored


def power(name, bottom, shift=1, tops=None):
    return layer("Power", name, bottom, f"power_param {{ shift: {shift} }}", tops)


CHAIN = input_layer("x", 1, 2) + power("a", "x") + power("aside", "a") + power("b", "a", 20) + power("c", "b")
X = {"x": [[0, 1]]}


@pytest.fixture
def ran(monkeypatch):
    """The names of the Power layers that were computed."""
    names, original = [], FORWARDS["Power"]
    monkeypatch.setitem(FORWARDS, "Power", lambda step: names.append(step.layer.name) or original(step))
    return names


@pytest.fixture
def runner(device):
    return Runner(device)


def last_top(runner, text, inputs=X, **options):
    snapshot = Snapshot.parse(text) if isinstance(text, str) else text
    result = runner.run_to(Job(snapshot, inputs, **options), len(snapshot.layers) - 1)
    return runner.device.to_host(result.tops[0]).tolist()


def test_only_what_is_needed_runs_and_an_edit_recomputes_from_its_layer_on(runner, ran):
    assert last_top(runner, CHAIN) == last_top(runner, "# a comment\n" + CHAIN) == [[22, 23]]
    assert ran == ["a", "b", "c"]
    assert last_top(runner, CHAIN.replace("20", "30")) == [[32, 33]]
    assert last_top(runner, CHAIN) == [[22, 23]]
    assert ran == ["a", "b", "c", "b", "c"]


def test_edits_keep_earlier_versions_only_of_the_blobs_that_a_result_shows(runner, ran):
    inputs, sizes = {"x": np.zeros((1, 100_000))}, []
    text = CHAIN + power("d", "c")
    for shift in ("20", "30", "20"):
        last_top(runner, text.replace("20", shift), inputs)
        sizes.append(runner.store.cache.size // 400_000)
    assert ran == ["a", "b", "c", "d", "b", "c", "d"]
    assert sizes == [5, 7, 7]


def test_an_input_that_the_caller_changes_is_noticed_and_never_written_to(runner):
    values = np.float32([[-1, 1]])
    text = input_layer("x", 1, 2) + layer("ReLU", "relu", "x", tops="x")
    assert last_top(runner, text, {"x": values}) == [[0, 1]]
    assert values.tolist() == [[-1, 1]]
    values *= -2
    assert last_top(runner, text, {"x": values}) == [[2, 0]]


def test_a_result_from_an_inputs_earlier_values_is_not_served(runner):
    snapshot = Snapshot.parse(CHAIN)
    assert last_top(runner, snapshot) == [[22, 23]]
    runner.run_to(Job(snapshot, {"x": [[5, 6]]}), "a")
    assert last_top(runner, snapshot, {"x": [[5, 6]]}) == [[27, 28]]


def test_what_a_result_shares_with_the_cache_cannot_be_written():
    text = CHAIN + layer("InnerProduct", "fc", "c", "inner_product_param { num_output: 2 }")
    result = Runner(Device()).run_to(Job(Snapshot.parse(text), X), "fc")
    assert [each.flags.writeable for each in (*result.bottoms, *result.tops, *result.weights)] == [False] * 4


def test_other_weights_a_seed_a_phase_or_a_dialect_are_not_served_from_the_cache(runner):
    text = (
        input_layer("x", 1, 2, 3, 3)
        + layer("LRN", "n", "x")
        + layer("Bias", "b", "n")
        + layer("Dropout", "d", "b")
    )
    training, inputs = Snapshot.parse(text, state=State(Phase.TRAIN)), {"x": noise(1, 2, 3, 3)}
    tops = [
        last_top(runner, text, inputs),
        last_top(runner, Snapshot.parse(text, Dialect.MYCAFFE), inputs),
        last_top(runner, training, inputs),
        last_top(runner, training, inputs, seed=1),
        last_top(runner, text, inputs, weights=stored(b=[[1, 2]])),
        last_top(runner, text, inputs, weights=stored(b=[[3, 4]])),
    ]
    assert len(set(map(str, tops))) == len(tops)


def test_the_cache_keeps_to_its_budget(device):
    runner, inputs = Runner(device, 100_000), {"x": np.zeros((1, 10_000))}
    assert last_top(runner, CHAIN, inputs)[0][0] == 22
    assert 0 < runner.store.cache.size <= 100_000


def test_a_tensor_above_the_budget_is_refused_with_its_size(runner):
    text = input_layer("x", 1, 2) + layer("Tile", "big", "x", "tile_param { tiles: 1000000000 }")
    with pytest.raises(ComputeError, match=r"big would be 1×2000000000 and take 8\.0 GB, above .* 2\.0 GB"):
        last_top(runner, text)
    text = input_layer("x", 1, 2) + layer(
        "InnerProduct", "fc", "x", "inner_product_param { num_output: 900000000 }"
    )
    with pytest.raises(ComputeError, match=r"a learned blob would be 900000000×2 and take 7\.2 GB"):
        last_top(runner, text)


def test_unrolled_windows_above_the_budget_are_refused(device):
    text = input_layer("x", 1, 1, 70, 500) + layer(
        "Convolution", "c", "x", "convolution_param { num_output: 1 kernel_size: 70 }"
    )
    with pytest.raises(ComputeError, match=r"unrolled windows would be 2111900 and take 8\.4 MB"):
        last_top(Runner(device, 10**6), text, {"x": noise(1, 1, 70, 500)})


@pytest.mark.parametrize(
    ("faulty", "reason"),
    [
        (layer("Python", "bad", "c", 'python_param { module: "antigravity" layer: "L" }'), "never imports"),
        (layer("Pooling", "bad", "c", "pooling_param { kernel_size: 2 }"), "needs 4 axes"),
        (layer("ReLU", "bad", "c", "relu_param { negative_slop: 1 }"), "negative_slop"),
        (layer("Unheard", "bad", "c"), "no layer type Unheard"),
        (layer("Eltwise", "bad", "c nowhere"), "writes its bottom nowhere"),
        (layer("ReLU", "bad", "c", "include { phase: TRAIN }"), "leave it out of phase TEST"),
    ],
    ids=range(6),
)
def test_a_layer_that_cannot_run_is_named_and_earlier_results_remain(runner, ran, faulty, reason):
    job = Job(Snapshot.parse(CHAIN + faulty), X)
    with pytest.raises(ComputeError, match=f"Layer bad cannot run: .*{reason}") as raised:
        runner.run_to(job, 5)
    assert raised.value.layer == 5
    assert runner.device.to_host(runner.run_to(job, 4).tops[0]).tolist() == [[22, 23]]
    assert ran == ["a", "b", "c"]
    assert "antigravity" not in sys.modules


def test_a_setting_of_a_users_fork_is_refused(runner, tmp_path):
    (tmp_path / "caffe.proto").write_text(
        'syntax = "proto2"; package caffe; message NetParameter { repeated LayerParameter layer = 100; }'
        "message LayerParameter { optional string name = 1; optional string type = 2;"
        "repeated string bottom = 3; repeated string top = 4; optional ReLUParameter relu_param = 123; }"
        "message ReLUParameter { optional float cap = 9; }"
    )
    text = layer("Input", "x", "") + layer("ReLU", "r", "x", "relu_param { cap: 6 }")
    with pytest.raises(ComputeError, match="its setting cap"):
        last_top(runner, Snapshot.parse(text, load_proto(tmp_path / "caffe.proto")))


def test_a_fault_of_the_device_frees_the_cache_and_the_runner_lives_on(runner, monkeypatch):
    def exhausted(step):
        raise MemoryError

    monkeypatch.setitem(FORWARDS, "ReLU", exhausted)
    with pytest.raises(ComputeError, match=r"Layer r cannot run: .*out of memory"):
        last_top(runner, CHAIN + layer("ReLU", "r", "c"))
    assert runner.store.cache.size == 0
    assert last_top(runner, CHAIN) == [[22, 23]]


def test_progress_is_told_and_a_cancelled_run_resumes(runner, ran):
    told = []
    with pytest.raises(Cancelled):
        last_top(runner, CHAIN, progress=lambda *step: told.append(step), cancelled=lambda: len(told) == 2)
    assert told == [(1, 3), (2, 3)]
    assert last_top(runner, CHAIN) == [[22, 23]]
    assert ran == ["a", "b", "c"]


@pytest.mark.parametrize("order", [("aside", "c"), ("c", "aside"), ("b", "c"), ("c", "b")])
def test_an_edited_net_can_be_asked_for_its_layers_in_any_order(runner, order):
    snapshot = Snapshot.parse(CHAIN)
    for name in ("aside", "c"):
        runner.run_to(Job(snapshot, X), name)
    job = Job(replaced(snapshot, "20", "30"), X)
    got = {name: runner.device.to_host(runner.run_to(job, name).tops[0])[0, 0] for name in order}
    assert got.items() <= {"aside": 2, "b": 31, "c": 32}.items()


def test_planning_that_is_cancelled_after_an_edit_leaves_no_layer_out(runner):
    snapshot = Snapshot.parse(CHAIN)
    for name in ("c", "aside"):
        runner.run_to(Job(snapshot, X), name)
    job = Job(replaced(snapshot, "shift: 1", "shift: 5"), X)
    with pytest.raises(Cancelled), Cancellable(lambda: True, Pace()):
        runner.run_to(job, "c")
    assert runner.device.to_host(runner.run_to(job, "aside").tops[0]).tolist() == [[6, 7]]


def test_a_layer_whose_new_type_reads_its_bottom_gets_it(runner):
    snapshot = Snapshot.parse(CHAIN.replace('"b" type: "Power"', '"b" type: "Input"'))
    with pytest.raises(ComputeError, match="no input was given for b"):
        last_top(runner, snapshot)
    assert last_top(runner, replaced(snapshot, '"b" type: "Input"', '"b" type: "Power"')) == [[22, 23]]


def test_data_layers_are_fed(runner):
    data = layer(
        "Data", "d", "", "data_param { batch_size: 4 } transform_param { crop_size: 2 }", "image label"
    )
    snapshot = Snapshot.parse(data + layer("Flatten", "f", "image") + layer("Accuracy", "acc", "f label"))
    assert needed_inputs(snapshot, 1) == [NetInput("image", (4, None, 2, 2), 0)]
    assert [needed.blob for needed in needed_inputs(snapshot)] == ["image", "label"]
    assert [needed.blob for needed in needed_inputs(snapshot, fed=["f"])] == ["label"]
    image = {"image": np.arange(6, dtype=np.uint8).reshape(1, 1, 2, 3)}
    assert runner.run_to(Job(snapshot, image), 1).snapshot.outcomes[1].tops == ((1, 6),)
    assert last_top(runner, snapshot, image | {"label": [5]}) == 1
    with pytest.raises(ComputeError, match="no input was given for label"):
        last_top(runner, snapshot, image)
    with pytest.raises(ComputeError, match="no blob named imgae"):
        last_top(runner, snapshot, {"imgae": [0]})


def test_a_blob_in_mid_net_can_be_fed_past_a_layer_that_cannot_run(device):
    text = input_layer("x", 1) + layer("Python", "rois", "x") + power("after", "rois")
    assert blobs_of(device, Job(Snapshot.parse(text), {"rois": [1, 2]}))["after"].tolist() == [2, 3]


@pytest.mark.parametrize("size", [(1, 4, 9, 9), (1, 3, 2, 2), (1, 16)])
def test_a_size_that_was_set_for_a_top_must_be_what_its_layer_computes(runner, size):
    text = input_layer("x", 1, 2, 4, 4)
    text += layer("Convolution", "c", "x", "convolution_param { num_output: 4 kernel_size: 3 }")
    net = Snapshot.parse(text + layer("ReLU", "r", "c") + layer("AbsVal", "end", "r"))
    inputs = {"x": noise(1, 2, 4, 4)}
    assert runner.run_to(Job(net.viewed(shapes={"c": (1, 4, 2, 2)}), inputs), "end").tops[0].size == 16
    with pytest.raises(ComputeError, match="Layer c cannot run: its top c is 1×4×2×2, but its size was set"):
        runner.run_to(Job(net.viewed(shapes={"c": size}), inputs), "end")


def test_one_layer_runs_on_given_bottoms_whatever_comes_before(runner):
    snapshot = Snapshot.parse(layer("InnerProduct", "fc", "nowhere", "inner_product_param { num_output: 3 }"))
    for bottom in (noise(2, 5), noise(2, 7)):
        result = runner.run_layer(Job(snapshot), 0, [bottom])
        assert_close(
            runner.device.to_host(result.tops[0]), bottom @ runner.device.to_host(result.weights[0]).T
        )
        assert result.generated_layers() == [0]


def test_layers_after_a_filter_take_the_size_that_it_leaves(runner):
    text = (
        input_layer("x", 3, 1, 2)
        + input_layer("keep", 3)
        + layer("Filter", "f", "x keep")
        + layer("Flatten", "flat", "f")
    )
    assert last_top(runner, text, {"x": np.arange(6).reshape(3, 1, 2), "keep": [1, 0, 1]}) == [[0, 1], [4, 5]]


def test_a_long_net_needs_no_recursion(runner):
    text = input_layer("x", 1, 2) + "".join(power(f"p{number}", "x", tops="x") for number in range(1500))
    assert last_top(runner, text) == [[1500, 1501]]
