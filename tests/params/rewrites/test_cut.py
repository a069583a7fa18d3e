import pytest

from params.net.snapshot import Snapshot
from params.rewrites.cut import cut
from params.rewrites.porting.inputs import UnknownSizes
from params.syntax.patch import EditError
from tests.params.rewrites.porting_support import INPUT, dense, errors, layer, names, result, sizes

A, RELU, SIDE, B = dense("a", "data"), layer("relu", "ReLU", "a", "a"), dense("side", "data"), dense("b", "a")
SUM = layer("sum", "Eltwise", "b side")
NET = INPUT + A + RELU + SIDE + B + SUM


def data(phase):
    more = f"include {{ phase: {phase} }} data_param {{ batch_size: 2 }}"
    return layer("data", "Data", tops="data label", more=more)


def inputs(text):
    net = Snapshot.parse(text)
    assert not errors(net)
    pairs = zip(net.layers, net.outcomes, strict=True)
    return {layer.tops[0]: outcome.tops[0] for layer, outcome in pairs if layer.type_name == "Input"}


@pytest.mark.parametrize(
    ("index", "expected"),
    [(0, INPUT), (1, INPUT + A), (3, INPUT + SIDE), (4, INPUT + A + RELU + B), (5, NET)],
)
def test_only_what_the_layer_needs_stays(index, expected):
    assert result(cut, NET, index)[0] == expected


def test_comments_go_with_their_layers():
    text = f"# net\n{INPUT}# about a\n{A}# about side\n{SIDE}".replace("\n", "\r\n")
    assert result(cut, text, 1)[0] == f"# net\n{INPUT}# about a\n{A}".replace("\n", "\r\n")


def test_the_other_phase_keeps_its_data():
    text = data("TRAIN") + data("TEST") + A
    assert result(cut, text + B, 2)[0] == text


def test_inputs_that_nothing_reads_go():
    both = layer("in", "Input", tops="info data", more=sizes((1, 3), (1, 5)))
    assert result(cut, both + A, 1)[0] == layer("in", "Input", tops="data", more=sizes((1, 5))) + A
    text = 'input: "info"\ninput_shape { dim: 3 }\ninput: "data"\ninput_shape { dim: 1 dim: 5 }\n'
    assert result(cut, text + A, 1)[0] == 'input: "data"\ninput_shape { dim: 1 dim: 5 }\n' + A


def test_every_severed_blob_gets_an_input():
    new, _ = result(cut, NET, 5, 4)
    assert new.endswith(B + SUM)
    assert inputs(new) == {"a": (1, 4), "side": (1, 4)}


def test_an_input_never_takes_the_name_of_a_layer_with_weights():
    new, _ = result(cut, NET, 4, 2)
    assert names(new) == ["a_input", "relu", "b"]
    assert inputs(new) == {"a": (1, 4)}


def test_the_nets_own_input_is_not_replaced():
    new, _ = result(cut, NET, 5, 3)
    assert new.startswith(INPUT)
    assert inputs(new) == {"data": (1, 3, 8, 8), "a": (1, 4)}


def test_an_unknown_size_is_asked_for():
    text = data("TRAIN") + data("TEST") + layer("r", "ReLU", "data") + dense("a", "r")
    with pytest.raises(UnknownSizes) as raised:
        cut(Snapshot.parse(text), 3, 3)
    assert raised.value.shapes == {"r": (2, None, None, None)}
    assert inputs(result(cut, text, 3, 3, shapes={"data": (1, 2, 3, 4)})[0]) == {"r": (1, 2, 3, 4)}


def test_an_old_net_is_upgraded_only_for_a_new_input():
    head = (
        'input: "data" input_dim: 1 input_dim: 1 input_dim: 4 input_dim: 4\n'
        'layers { layer { name: "p" type: "padding" pad: 1 } bottom: "data" top: "p" }\n'
        'layers { layer { name: "c" type: "conv" num_output: 2 kernelsize: 3 } bottom: "p" top: "c" }\n'
    )
    text = head + 'layers { layer { name: "r" type: "relu" } bottom: "c" top: "r" }\n'
    assert result(cut, text, 2)[0] == head
    new, notes = result(cut, text, 3, 3)
    assert (names(new), inputs(new)) == (["c_input", "r"], {"c": (1, 2, 4, 4)})
    assert "upgraded" in notes


def test_refusals():
    with pytest.raises(EditError, match="b does not depend on side"):
        cut(Snapshot.parse(NET), 4, 3)
    with pytest.raises(EditError, match="not in the net in this phase"):
        cut(Snapshot.parse(data("TRAIN"), phase="TEST"), 0)


def test_a_given_size_is_written_into_a_kept_input_with_a_note():
    new, notes = result(cut, NET, 1, shapes={"data": (2, 3, 4, 4)})
    assert sizes((2, 3, 4, 4)) in new
    assert "data is now an Input of 2×3×4×4, not 1×3×8×8." in notes
    assert "Input of" not in result(cut, NET, 1, shapes={"data": (1, 3, 8, 8)})[1]
