import pytest

from params.net.snapshot import Snapshot
from params.rewrites.adding import add_layer
from params.rewrites.new_bottoms import label_slot
from params.schema.dialect import Dialect
from params.schema.schema import schema_of
from params.syntax.patch import EditError
from tests.shared import ROOT

INPUT = """layer { name: "in" type: "Input" top: "x" top: "y"
  input_param { shape { dim: 2 dim: 3 dim: 8 dim: 8 } shape { dim: 2 } } }
"""
BODY = """layer { name: "a" type: "TanH" bottom: "x" top: "a" }
layer { name: "b" type: "TanH" bottom: "a" top: "b" }
layer { name: "fc" type: "InnerProduct" bottom: "b" top: "fc" inner_product_param { num_output: 4 } }
"""
DIGITS = (ROOT / "resources/examples/digits_train.prototxt").read_text().replace('"label"', '"truth"')


def added(net, kind, after):
    rewrite = add_layer(net, kind, after)
    net = net.apply(rewrite)
    (index,) = rewrite.selection
    return net, net.layers[index]


@pytest.mark.parametrize("after", ["conv1", "scores", "loss"])
@pytest.mark.parametrize("dialect", [Dialect.CAFFE, Dialect.MYCAFFE])
def test_every_type_that_takes_a_label_gets_it(dialect, after):
    net = Snapshot.parse(DIGITS, dialect)
    for kind in schema_of(dialect).layer_types.values():
        bottoms = added(net, kind, after)[1].bottoms
        slot = label_slot(kind)
        expected = [] if slot is None or slot >= len(bottoms) else [slot]
        assert [place for place, blob in enumerate(bottoms) if blob == "truth"] == expected, kind.name


@pytest.mark.parametrize("kind", ["Debug", "SoftmaxWithLoss", "Accuracy", "Knn"])
def test_an_input_that_nothing_computes_on_is_the_label(kind):
    assert added(Snapshot.parse(INPUT + BODY, "mycaffe"), kind, "fc")[1].bottoms == ("fc", "y")


def test_an_accuracy_after_a_loss_reads_what_the_loss_reads():
    assert added(Snapshot.parse(DIGITS), "Accuracy", "loss")[1].bottoms == ("scores", "truth")


def test_a_layer_waits_for_a_later_label_and_takes_its_phase():
    late = 'layer { name: "l" type: "Input" top: "labels" include { phase: TEST } input_param { shape { dim: 2 } } }'  # noqa: E501
    net, layer = added(Snapshot.parse(INPUT + BODY + late), "Accuracy", "fc")
    assert net.layers[-1] is layer
    assert layer.bottoms == ("fc", "labels")
    assert not net.problems


@pytest.mark.parametrize(
    ("kind", "after", "shape"),
    [("SoftmaxWithLoss", "fc", (2,)), ("SoftmaxWithLoss", "b", (2, 8, 8)), ("EuclideanLoss", "fc", (2, 4))],
)
def test_a_net_without_a_label_gets_an_input_for_it(kind, after, shape):
    net, layer = added(Snapshot.parse('input: "x" input_dim: [2, 3, 8, 8]\n' + BODY), kind, after)
    assert layer.bottoms == (after, "label")
    assert net.outcomes[net.find_layer("label")].tops == (shape,)
    assert not [problem for problem in net.problems if problem.severity.name == "ERROR"]


@pytest.mark.parametrize(
    ("kind", "after", "bottoms"),
    [
        ("Concat", ["b", "in", "a"], ("b", "x", "a")),
        ("Eltwise", ["a", "b"], ("a", "b")),
        ("Eltwise", "b", ("b", "a")),
        ("Accuracy", ["fc", "in"], ("fc", "y")),
        ("Sigmoid", ["a", "fc"], ("fc",)),
    ],
)
def test_the_layers_given_become_the_bottoms_in_order(kind, after, bottoms):
    net, layer = added(Snapshot.parse(INPUT + BODY), kind, after)
    assert layer.bottoms == bottoms
    assert not net.problems


def test_too_many_layers_are_refused():
    with pytest.raises(EditError, match="at most 2 bottoms"):
        add_layer(Snapshot.parse(INPUT + BODY), "Crop", ["a", "b", "fc"])


def test_a_recurrent_layer_takes_the_sequence_flags():
    net = Snapshot.open(ROOT / "resources/examples/sequence_mycaffe.prototxt")
    assert added(net, "LSTM", "lstm")[1].bottoms == ("lstm", "cont")


def test_a_repeated_bottom_does_not_move_the_layer_past_those_that_work_in_place():
    net, layer = added(Snapshot.parse(DIGITS), "BatchReindex", "conv1")
    assert net.layers[net.find_layer("conv1") + 1] is layer


@pytest.mark.parametrize("dialect", [Dialect.CAFFE, Dialect.MYCAFFE])
def test_no_new_layer_lacks_a_bottom(dialect):
    net = Snapshot.parse(DIGITS, dialect)
    for kind in schema_of(dialect).layer_types.values():
        codes = {problem.code for problem in added(net, kind, "conv1")[0].problems}
        assert not codes & {"bottom-count", "unknown-bottom", "top-written-twice"}, kind.name


def test_a_type_starts_with_the_blocks_that_its_dialect_reads():
    assert added(Snapshot.parse(DIGITS, "mycaffe"), "ImageData", None)[1].parameter.data_param.source
