"""An edit leaves alone what other branches, other phases and other layers' weights get."""

import pytest

import netwright
from params.rewrites.adding import add_on_edge
from params.rewrites.connecting import disconnect
from params.syntax.patch import EditError
from tests.params.rewrites.test_structure import INPUT, layer, wires

TRAIN, TEST = "include { phase: TRAIN }", "include { phase: TEST }"
CONV = "convolution_param { num_output: 4 kernel_size: 1 } "


def net_of(*layers):
    return netwright.parse(INPUT + "".join(layers))


def sharing_memory(kind, tops, other_bottom, *rest):
    first = layer("a", "TanH", "x", "a"), layer("f", kind, "a", tops)
    return net_of(*first, *rest, layer("other", "TanH", other_bottom, "other"))


@pytest.mark.parametrize("memory", [("Flatten", "f", "a"), ("Split", "f g", "g"), ("Split", "f g", "a")])
def test_no_edit_overwrites_memory_that_another_branch_reads(memory):
    net = sharing_memory(*memory, layer("c", "TanH", "f", "c"), layer("r", "ReLU", "c", "c"))
    relu = net.schema.layer_types["ReLU"]
    for rewrite in (netwright.add_layer(net, relu, "f"), add_on_edge(net, relu, (3, 0))):
        assert wires(net.apply(rewrite))[2] == "relu1: f > relu1"
    assert wires(net.apply(netwright.delete_layers(net, "c")))[2] == "r: f > c"
    with pytest.raises(EditError, match="because other reads it too"):
        netwright.set_in_place(net, "c", True)


def test_a_layer_works_in_place_on_shared_memory_that_nothing_else_reads():
    net = sharing_memory("Flatten", "f", "x")
    assert wires(net.apply(netwright.add_layer(net, "ReLU", "f")))[2] == "relu1: f > f"


def test_a_top_with_a_loss_weight_is_not_overwritten():
    net = net_of(layer("a", "TanH", "x", "a", "loss_weight: 1"), layer("r", "ReLU", "a", "r"))
    assert wires(net.apply(netwright.add_layer(net, "ReLU", "a")))[1] == "relu1: a > relu1"
    with pytest.raises(EditError, match="because the loss reads it too"):
        netwright.set_in_place(net, "r", True)


@pytest.mark.parametrize("rule", [TRAIN, "exclude { phase: TEST }"])
def test_a_layer_of_one_phase_keeps_working_in_place(rule):
    dropout = layer("d", "Dropout", "a", "a", rule)
    net = net_of(layer("a", "TanH", "x", "a"), dropout, layer("z", "Eltwise", "a x", "z"))
    with pytest.raises(EditError, match="not in every phase"):
        netwright.set_in_place(net, "d", False)
    with pytest.raises(EditError, match="d would then overwrite x"):
        netwright.delete_layers(net, "a")


@pytest.mark.parametrize(("origin", "joined"), [("y", "y"), ("x", "a")])
def test_deleting_the_layers_of_two_phases_joins_only_if_they_read_the_same(origin, joined):
    twins = layer("p", "TanH", origin, "a", TRAIN), layer("q", "TanH", "y", "a", TEST)
    net = net_of(layer("y", "TanH", "x", "y"), *twins, layer("z", "TanH", "a", "z"))
    assert net.apply(netwright.delete_layers(net, ["p", "q"])).layers[-1].bottoms == (joined,)


def test_each_bottom_keeps_its_coefficient():
    rest = "propagate_down: [false, true, true] eltwise_param { coeff: 3 coeff: -1 coeff: 2 }"
    net = net_of(
        layer("a", "TanH", "x", "a"), layer("b", "TanH", "x", "b"), layer("e", "Eltwise", "x a b", "e", rest)
    )
    net = net.apply(disconnect(net, (3, 0)))
    net = net.apply(netwright.connect_layers(net, "in", "e"))
    parameter = net.layers[3].parameter
    assert parameter.bottom == ("a", "b", "x")
    assert (parameter.eltwise_param.coeff, parameter.propagate_down) == ((-1, 2, 1), (True, True, True))


@pytest.mark.parametrize(
    ("old", "rest", "new", "stays"),
    [
        ("Scale", "param { lr_mult: 0 }", "Convolution", False),
        ("InnerProduct", "param { lr_mult: 0 }", "Convolution", True),
        ("EuclideanLoss", "loss_weight: 0.3", "Eltwise", False),
        ("EuclideanLoss", "loss_weight: 0.3", "HingeLoss", True),
    ],
)
def test_a_new_type_keeps_only_the_training_settings_that_suit_it(old, rest, new, stays):
    net = net_of(layer("a", old, "x", "a", rest))
    assert (rest in net.apply(netwright.change_type(net, "a", new)).text) == stays


def test_a_rename_cannot_clash_in_the_other_phase():
    twins = layer("a", "TanH", "x", "a", TRAIN), layer("a", "TanH", "x", "a", TEST)
    with pytest.raises(EditError, match="z already exists"):
        netwright.rename_layer(net_of(*twins, layer("z", "TanH", "a", "z", TRAIN)), "a", "z")


def test_a_layer_that_takes_the_name_of_a_trained_one_does_not_replace_its_weights():
    net = net_of(
        layer("a", "Convolution", "x", "a", CONV + TRAIN), layer("z", "Convolution", "x", "z", CONV + TEST)
    )
    rewrite = netwright.rename_layer(net, "z", "a")
    assert not rewrite.weight_operations
    assert rewrite.notes[0].startswith("z now gets the weights of a")
    assert netwright.rename_layer(net, "a", "z").weight_operations


@pytest.mark.parametrize(
    ("name", "fresh"),
    [("a", "a2"), ("a09", "a10"), ("7", "8"), ("a1234567890", "a1234567890_2"), ("a1\n", "a1\n2")],
)
def test_a_duplicate_gets_the_next_number(name, fresh):
    net = net_of(layer(name.replace("\n", r"\n"), "AbsVal", "x", "y"))
    assert net.apply(netwright.duplicate_layers(net, name)).layers[-1].name == fresh


def test_a_duplicate_says_that_it_shares_named_weights():
    net = net_of(layer("a", "Convolution", "x", "a", CONV + 'param { name: "w" }'))
    assert "shares the weights named w" in netwright.duplicate_layers(net, "a").notes[0]


def test_a_repeated_block_shares_only_the_weights_that_the_block_shared():
    units = []
    for unit, bottom in (("u1", "x"), ("u2", "u1")):
        specs = f'param {{ name: "{unit}/w" }} param {{ name: "bias" }}'
        units += [
            layer(f"{unit}/conv", "Convolution", bottom, f"{unit}/conv", CONV + specs),
            layer(f"{unit}/relu", "ReLU", f"{unit}/conv", f"{unit}/conv"),
            layer(unit, "Eltwise", f"{bottom} {unit}/conv", unit),
        ]
    net = net_of(*units)
    repeated = net.apply(netwright.repeat_block(net, netwright.find_blocks(net)[0].children[0]))
    names = [spec.name for each in repeated.layers for spec in each.parameter.param]
    assert names == ["u1/w", "bias", "u3/w", "bias", "u2/w", "bias"]
