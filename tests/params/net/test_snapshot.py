"""A snapshot as a script uses it: arguments, changes, read-only results, and added checks."""

import copy
from pathlib import Path

import pytest

from params.net import shape_context
from params.net.change import Rewrite
from params.net.checks import registry
from params.net.checks.problems import place
from params.net.snapshot import Snapshot
from params.schema.declarations.solver import SolverParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.syntax.edits import TextEdit
from params.syntax.patch import EditError
from tests.params.net.support import DATA, conv, layer

TEXT = 'name: "tiny"\n' + DATA + conv(name="conv")
FAULTY = TEXT + layer("ReLU", bottoms="nowhere", tops="end")


def test_a_change_carries_its_dialect():
    net, edits = Snapshot.parse(TEXT), [TextEdit(7, 11, "small")]
    changed = net.apply(Rewrite("Convert", edits, dialect=Dialect.MYCAFFE))
    assert (changed.dialect, changed.text) == (Dialect.MYCAFFE, TEXT.replace("tiny", "small"))
    assert changed.apply(Rewrite("Nothing", [])).dialect is Dialect.MYCAFFE
    assert net.apply(edits).text == net.edited(Rewrite("Rename", edits)).text == changed.text


def test_dialects_phases_and_layers_go_by_name():
    net = Snapshot.parse(TEXT, "MyCaffe", phase="train", stages="val", shapes={"data": [1, 3, 5, 5]})
    assert (net.dialect, net.state.phase, net.state.stages) == (Dialect.MYCAFFE, Phase.TRAIN, ("val",))
    assert net.outcomes[net.find_layer("conv")].tops == ((1, 4, 3, 3),)
    assert net.viewed(dialect="caffe", level=2).state.phase is Phase.TRAIN
    assert net.find_layer(1) == net.find_layer("@1") == 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda net: Snapshot.parse(Path("net.prototxt")), TypeError, "use open"),
        (lambda net: net.viewed(dialect="torch"), ValueError, "caffe, caffe-forks, mycaffe"),
        (lambda net: net.viewed(phase="deploy"), ValueError, "TRAIN or TEST"),
        (lambda net: net.viewed(state="TRAIN"), TypeError, "use phase="),
        (lambda net: net.viewed(shapes={"data": "1,3"}), TypeError, "blob names to sizes"),
        (lambda net: net.viewed(shapes={"data": (-1, 3)}), ValueError, "negative"),
        (lambda net: net.apply("stride: 3"), TypeError, "set_fields"),
        (lambda net: net.apply(None), TypeError, "set_fields"),
        (lambda net: net.find_layer(2), EditError, "the net has 2"),
        (lambda net: net.find_layer(-1), EditError, "no layer -1"),
        (lambda net: net.find_layer(None), TypeError, "name or index"),
    ],
)
def test_a_wrong_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(Snapshot.parse(TEXT))


@pytest.mark.parametrize("edited", [False, True])
def test_results_cannot_be_changed(edited):
    net = Snapshot.parse(FAULTY, shapes={"data": (1, 3, 9, 9)})
    if edited:
        assert net.problems
        at = FAULTY.index("nowhere")
        net = net.edited([TextEdit(at, at, "x")])
    wiring, index = net.wiring, net.contents.layer_index
    tables = (net.shapes, net.problems_by_layer, wiring.readers, index.by_name, index.by_blob, index.of_type)
    for table in tables:
        with pytest.raises(TypeError):
            table["key"] = ()
    lists = (net.layers, net.outcomes, net.problems, wiring.sources, wiring.missing, wiring.active)
    for items in (*lists, *(value for table in tables for value in table.values())):
        with pytest.raises(TypeError):
            items[0] = None
        with pytest.raises((TypeError, AttributeError)):
            items.clear()
    assert copy.copy(net.layers) == list(net.layers)
    assert Snapshot.parse(TEXT).problems == []


def test_given_shapes_are_copied():
    shapes = {"data": [1, 3, 5, 5]}
    net = Snapshot.parse(TEXT, shapes=shapes)
    shapes["data"][0] = 9
    assert net.outcomes[0].tops == ((1, 3, 5, 5),)


def test_reprs_are_short():
    net = Snapshot.parse(FAULTY)
    assert repr(net) == "<Snapshot 'tiny': 3 layers, caffe, TEST>"
    assert repr(net.layers[1]) == "<Layer 'conv' Convolution: data -> out>"
    assert repr(net.outcomes[1]) == "<LayerInference 2×3×9×7 -> 2×4×7×5, weights 4×3×3×3, 4>"
    assert repr(net.problems) == "[<Problem error [unknown-bottom] in layer 2: No layer writes nowhere.>]"


@pytest.fixture
def restore_checks():
    lists = (registry.TOP_LEVEL_CHECKS, registry.FILE_CHECKS, registry.NET_CHECKS, shape_context.LAYER_CHECKS)
    saved = [checks.copy() for checks in lists]
    yield
    for checks, before in zip(lists, saved, strict=True):
        checks[:] = before


@pytest.mark.usefixtures("restore_checks")
def test_a_check_is_one_decorated_function():
    @registry.top_level_check(SolverParameter)
    def of_solver(solver, schema):
        yield registry.warning("solver", "", "net")

    @registry.file_check
    def of_file(net):
        yield from ((index, registry.warning("file", "", "name")) for index in range(len(net.layers))[1:])

    @registry.net_check
    def of_net(analysis):
        yield from ((index, registry.error("net", "", "type")) for index in analysis.wiring.active[1:])

    @shape_context.layer_check
    def of_layer(context):
        if context.weights:
            context.warn("layer", "", "top")

    assert [(p.code, p.layer) for p in Snapshot.parse(TEXT).problems] == [
        ("file", 1),
        ("net", 1),
        ("layer", 1),
    ]
    assert [p.code for p in Snapshot.parse('net: "a" base_lr: 0.1').problems] == ["solver"]


def test_outside_checks_are_merged_in_file_order():
    net = Snapshot.parse(FAULTY)
    problems = net.problems_with(lambda snapshot: [place(snapshot, 1, registry.warning("outside", ""))])
    assert [problem.code for problem in problems] == ["outside", "unknown-bottom"]
    assert len(net.problems) == 1
