"""Changes of structure: text in, text out."""

import random

import pytest

from params.files import read_text
from params.net.snapshot import Snapshot
from params.net.state import State
from params.rewrites import adding, connecting, copying, naming
from params.rewrites.values import set_fields
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.schema import schema_of
from params.syntax.edits import inverse
from params.syntax.patch import EditError
from tests.shared import CORPUS, ROOT, needs_shared

EXAMPLES = ROOT / "resources" / "examples"
TYPES = schema_of(Dialect.CAFFE).layer_types
INPUT = 'layer { name: "in" type: "Input" top: "x" input_param { shape { dim: [1, 4, 8, 8] } } }\n'


def layer(name, kind, bottoms, tops, rest=""):
    wiring = [f'bottom: "{b}"' for b in bottoms.split()] + [f'top: "{t}"' for t in tops.split()]
    return (
        " ".join(filter(None, ["layer {", f'name: "{name}"', f'type: "{kind}"', *wiring, rest, "}"])) + "\n"
    )


def after(snapshot, rewrite):
    return snapshot.edited(rewrite.edits)


def wires(snapshot):
    return [f"{each.name}: {' '.join(each.bottoms)} > {' '.join(each.tops)}" for each in snapshot.layers[1:]]


CHAIN = Snapshot.parse(
    INPUT + layer("a", "Power", "x", "a") + layer("r", "ReLU", "a", "a") + layer("b", "TanH", "a", "b")
)


def test_an_activation_is_added_in_place_and_nothing_else_changes():
    rewrite = adding.add_after(CHAIN, TYPES["Sigmoid"], 1)
    new = 'layer {\n  name: "sigmoid1"\n  type: "Sigmoid"\n  bottom: "a"\n  top: "a"\n}\n'
    assert [edit.text for edit in rewrite.edits] == [new]
    assert rewrite.selection == (2,)


def test_an_added_layer_is_spliced_in_and_in_place_layers_follow():
    net = after(CHAIN, adding.add_after(CHAIN, TYPES["Pooling"], 1))
    assert wires(net) == ["a: x > a", "pool1: a > pool1", "r: pool1 > pool1", "b: pool1 > b"]
    assert net.outcomes[-1].tops == ((1, 4, 4, 4),)


def test_a_layer_on_an_edge_feeds_only_that_edge():
    fork = Snapshot.parse(
        INPUT + layer("a", "Power", "x", "a") + layer("b", "TanH", "a", "b") + layer("c", "TanH", "a", "c")
    )
    net = after(fork, adding.add_on_edge(fork, TYPES["ReLU"], (3, 0)))
    assert wires(net) == ["a: x > a", "b: a > b", "relu1: a > relu1", "c: relu1 > c"]


SELF_SUFFICIENT = [
    kind
    for kind in TYPES.values()
    if kind.bottoms[0] <= 1 or kind.name in ("Eltwise", "Crop", "EuclideanLoss", "SigmoidCrossEntropyLoss")
]


@pytest.mark.parametrize("kind", SELF_SUFFICIENT, ids=lambda kind: kind.name)
def test_a_new_layer_has_working_values(kind):
    net = Snapshot.parse(INPUT.replace("8, 8", "32, 32"))
    assert not after(net, adding.add_after(net, kind, 0)).problems


def test_a_layer_after_one_of_two_phase_twins_follows_both():
    net = Snapshot.open(EXAMPLES / "digits_train.prototxt")
    added = after(net, adding.add_after(net, TYPES["Power"], 0))
    assert [each.name for each in added.layers[:4]] == ["digits", "digits", "power1", "conv1"]
    assert not added.problems


def test_new_layers_keep_the_files_format_and_spacing():
    old = Snapshot.open(EXAMPLES / "old_format.prototxt")
    assert (
        'layers {\n  name: "drop1"\n  type: DROPOUT\n'
        in after(old, adding.add_after(old, TYPES["Dropout"], 3)).text
    )
    with pytest.raises(EditError, match="Upgrade"):
        adding.add_after(old, TYPES["ELU"], 3)
    spaced = Snapshot.parse('name: "n"\r\n\r\nlayer {\r\n\tname: "in"\r\n\ttype: "Input"\r\n\ttop: "x"\r\n}')
    text = after(spaced, adding.add_after(spaced, TYPES["AbsVal"], 0)).text
    assert (
        text
        == spaced.text
        + '\r\n\r\nlayer {\r\n\tname: "absval1"\r\n\ttype: "AbsVal"\r\n\tbottom: "x"\r\n\ttop: "absval1"\r\n}'
    )


def test_connecting_moves_blocks_with_their_comments_where_the_order_demands_it():
    join, user, late = (
        "# joins\n" + layer("j", "Concat", "x", "j"),
        layer("u", "TanH", "j", "u"),
        layer("l", "TanH", "x", "l"),
    )
    net = Snapshot.parse(INPUT + join + user + late)
    rewrite = connecting.connect(net, (3, 0), 1)
    assert after(net, rewrite).text == INPUT + late + join.replace('"x"', '"x" bottom: "l"') + user
    assert rewrite.selection == (2,)


@pytest.mark.parametrize(("source", "target"), [(3, 1), (2, 1), (1, 1)])
def test_a_cycle_is_refused(source, target):
    with pytest.raises(EditError, match="cycle"):
        connecting.connect(CHAIN, (source, 0), target)


def test_an_in_place_layer_that_is_disconnected_keeps_its_readers():
    assert wires(after(CHAIN, connecting.disconnect(CHAIN, (2, 0)))) == ["a: x > a", "r:  > r", "b: r > b"]


def test_deleting_joins_the_neighbours_and_takes_the_comments():
    net = Snapshot.parse(CHAIN.text.replace('layer { name: "a"', '# about a\nlayer { name: "a"'))
    assert after(net, connecting.delete(net, [1])).text == INPUT + layer("r", "ReLU", "x", "x") + layer(
        "b", "TanH", "x", "b"
    )
    assert wires(after(net, connecting.delete(net, [1, 2]))) == ["b: x > b"]


def test_deleting_never_makes_a_layer_overwrite_what_another_reads():
    net = Snapshot.parse(CHAIN.text + layer("sum", "Eltwise", "x b", "sum"))
    joined = after(net, connecting.delete(net, [1]))
    assert wires(joined) == ["r: x > a", "b: a > b", "sum: x b > sum"]
    assert not joined.problems


def test_pasting_renames_on_a_clash_and_keeps_comments_and_the_targets_line_ends():
    text = copying.copy_layers(
        Snapshot.parse("# note\n" + layer("a", "Power", "y", "a") + layer("r", "ReLU", "a", "a")), [0, 1]
    )
    target = Snapshot.parse(CHAIN.text.replace("\n", "\r\n"))
    pasted = after(target, copying.paste_layers(target, text, 3))
    added = "# note\n" + layer("a2", "Power", "b", "a2") + layer("r2", "ReLU", "a2", "a2")
    assert pasted.text == target.text + added.replace("\n", "\r\n")


def test_renaming_follows_every_use_in_every_phase():
    net = Snapshot.open(EXAMPLES / "digits_train.prototxt")
    assert after(net, naming.rename_blob(net, "label", "y")).text == net.text.replace('"label"', '"y"')
    assert after(net, naming.rename_layer(net, 1, "d")).text == net.text.replace(
        'name: "digits"', 'name: "d"'
    )
    assert after(net, naming.rename_layer(net, 2, "c", with_top=True)).text == net.text.replace(
        '"conv1"', '"c"'
    )
    for clash in (
        lambda: naming.rename_blob(net, "label", "data"),
        lambda: naming.rename_layer(net, 2, "conv2"),
    ):
        with pytest.raises(EditError, match="already"):
            clash()


def test_in_place_is_switched_off_and_on():
    off = after(CHAIN, naming.set_in_place(CHAIN, 2, False))
    assert wires(off) == ["a: x > a", "r: a > r", "b: r > b"]
    assert after(off, naming.set_in_place(off, 2, True)).text == CHAIN.text
    shared = Snapshot.parse(off.text + layer("other", "TanH", "a", "other"))
    with pytest.raises(EditError, match="other reads it too"):
        naming.set_in_place(shared, 2, True)


def test_changing_the_type_swaps_the_blocks():
    net = Snapshot.parse(
        INPUT
        + layer("r", "ReLU", "x", "x", "relu_param { negative_slope: 0.1 }")
        + layer("b", "TanH", "x", "b")
    )
    changed = after(net, adding.change_type(net, [1], TYPES["Pooling"]))
    assert wires(changed) == ["r: x > r", "b: r > b"]
    assert "relu_param" not in changed.text
    assert changed.layers[1].parameter.pooling_param.kernel_size == (2,)


def random_change(chance, net):
    some = chance.randrange(len(net.layers))
    other, kind = (
        chance.randrange(len(net.layers)),
        TYPES[chance.choice(["ReLU", "Pooling", "LRN", "Concat", "Convolution"])],
    )
    chosen = net.layers[some]
    changes = [
        lambda: adding.add_after(net, kind, some),
        lambda: adding.add_free(net, kind),
        lambda: adding.change_type(net, [some], kind),
        lambda: connecting.delete(net, {some, other}),
        lambda: copying.duplicate(net, {some, other}),
        lambda: naming.rename_layer(net, some, f"n{chance.randrange(10**6)}", with_top=True),
        lambda: naming.set_in_place(net, some, not chosen.in_place),
    ]
    if chosen.bottoms:
        changes += [
            lambda: adding.add_on_edge(net, kind, (some, 0)),
            lambda: connecting.disconnect(net, (some, 0)),
        ]
    if chosen.tops:
        changes += [
            lambda: connecting.connect(net, (some, 0), other),
            lambda: naming.rename_blob(net, chosen.tops[0], f"b{chance.randrange(10**6)}"),
        ]
    if chance.random() < 0.15:
        return set_fields(net, some, {"pooling_param.stride": "3"}).edits, {some}
    return chance.choice(changes)().edits, {some, other}


def without_wiring(net, index):
    node = net.node(index)
    return [child.text for child in node.children() if child.key not in ("top", "bottom", "name", "layer")]


def check_random_sequences(text, seed):
    chance, net = random.Random(seed), Snapshot.parse(text)
    undoing = []
    for _ in range(12):
        try:
            edits, aimed_at = random_change(chance, net) if net.layers else ([], ())
        except EditError:
            continue
        assert net.problems is not None  # so that there is an analysis to carry over
        changed = net.edited(edits)
        fresh = Snapshot.parse(changed.text, net.schema)
        assert not any(item.syntax_problems for item in changed.document.items)
        assert [each.parameter for each in changed.layers] == [each.parameter for each in fresh.layers]
        assert (changed.outcomes, changed.problems) == (fresh.outcomes, fresh.problems)
        texts = {changed.node(index).text for index, each in enumerate(changed.layers) if each.entry}
        settings = [without_wiring(changed, index) for index, each in enumerate(changed.layers) if each.entry]
        touched = {
            blob for index in aimed_at for blob in (*net.layers[index].tops, *net.layers[index].bottoms)
        }
        for index, each in enumerate(net.layers):
            if each.entry and index not in aimed_at and net.node(index).text not in texts:
                # Only its wiring can differ, and only if it shares a blob or a name with what was changed.
                assert touched & {*each.tops, *each.bottoms} or each.name in {
                    net.layers[i].name for i in aimed_at
                }
                assert without_wiring(net, index) in settings
        undoing.append(inverse(net.text, edits))
        net = changed
    for edits in reversed(undoing):
        net = net.edited(edits)
    assert net.text == text


@pytest.mark.parametrize("name", ["pooling_and_lrn", "digits_train", "old_format", "sequence_mycaffe"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_random_sequences_on_the_examples(name, newline):
    for seed in range(12):
        check_random_sequences(read_text(EXAMPLES / f"{name}.prototxt").replace("\n", newline), seed)


@needs_shared
@pytest.mark.parametrize(
    "name",
    [
        "BVLC__caffe/bvlc_alexnet__train_val.prototxt",
        "BVLC__caffe/bvlc_googlenet__deploy.prototxt",
        "BVLC__caffe/tag-rc__mnist__lenet_train_test.prototxt",
        "BVLC__caffe/tag-v0.9__imagenet.prototxt",
        "BVLC__caffe/siamese__mnist_siamese_train_test.prototxt",
        "MyCaffe__MyCaffe/app__lenet_train_test.prototxt",
        "chuanqi305__MobileNet-SSD/voc__MobileNetSSD_deploy.prototxt",
    ],
)
def test_random_sequences_on_real_nets(name):
    for seed in range(4):
        check_random_sequences(read_text(CORPUS / name), seed)


@pytest.mark.parametrize("name", ["pooling_and_lrn", "digits_train"])
def test_adding_and_deleting_anywhere_leaves_the_wiring_sound_in_both_phases(name):
    net = Snapshot.open(EXAMPLES / f"{name}.prototxt")
    for index, each in enumerate(net.layers):
        rewrites = [adding.add_after(net, TYPES[kind], index) for kind in ("ReLU", "Power")]
        rewrites += [
            adding.add_on_edge(net, TYPES[kind], (index, slot))
            for kind in ("ReLU", "Power")
            for slot in range(len(each.bottoms))
        ]
        if len(each.bottoms) == 1:
            rewrites.append(connecting.delete(net, [index]))
        rewrites.append(copying.duplicate(net, [index]))
        for rewrite in rewrites:
            for phase in (Phase.TRAIN, Phase.TEST):
                wiring = after(net, rewrite).viewed(state=State(phase)).wiring
                assert not wiring.missing and not wiring.rewritten, (each.name, rewrite.title)


def test_a_copy_of_a_layer_that_works_in_place_names_its_top_after_itself():
    text = 'input: "conv1"\nlayer { name: "relu1" type: "ReLU" bottom: "conv1" top: "conv1" }\n'
    net = Snapshot.parse(text)
    copy = net.edited(copying.duplicate(net, [len(net.layers) - 1]).edits).layers[-1]
    assert (copy.name, copy.bottoms, copy.tops) == ("relu2", ("conv1",), ("relu2",))


def test_a_pasted_window_replaces_the_other_form_and_keeps_its_place():
    net = Snapshot.parse('layer { type: "Pooling" pooling_param { stride: 1 pool: AVE kernel_size: 2 } }')
    copied = "convolution_param { num_output: 4 kernel_h: 5 kernel_w: 1 stride: 2 }"
    pasted = net.edited(copying.paste_block(net, [0], copied, (("pooling_param", None),)))
    assert "pooling_param { stride: 2 pool: AVE kernel_h: 5 kernel_w: 1 }" in pasted.text
