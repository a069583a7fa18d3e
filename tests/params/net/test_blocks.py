"""Finding a net's blocks, and repeating and deleting one."""

import pytest

from params.net.blocks.block import walk
from params.net.blocks.finding import find_blocks
from params.net.blocks.names import span_name, stem
from params.net.costs import layer_costs, parameter_count
from params.net.snapshot import Snapshot
from params.rewrites.connecting import delete
from params.rewrites.repeating import repeat_block
from tests.block_nets import Builder, resnet
from tests.shared import CORPUS, needs_shared


def described(text):
    return [block.description for block in find_blocks(Snapshot.parse(text))]


def test_residual_blocks_form_a_run_for_each_stage():
    net = Snapshot.parse(resnet(3, 4))
    blocks = find_blocks(net)
    assert [block.title for block in blocks] == [
        "stem … pool",
        "res1a–1c ×3",
        "res2a–2d ×4",
        "average … prob",
    ]
    assert [child.name for child in blocks[1].children] == ["res1a", "res1b", "res1c"]
    assert net.layers[blocks[2].output].name == "res2d_relu"
    assert sum(block.costs(layer_costs(net)).parameters for block in blocks) == parameter_count(net)[0]


def test_the_wiring_is_enough_where_names_say_nothing():
    named, anonymous = (find_blocks(Snapshot.parse(resnet(3, 4, anonymous=each))) for each in (False, True))
    assert [(b.layers, b.kind) for b, _ in walk(anonymous)] == [(b.layers, b.kind) for b, _ in walk(named)]


def fire(net, blob):
    squeezed = net.convolve("", blob)
    return net.add("", "Concat", [net.convolve("", squeezed), net.convolve("", squeezed)])


def inception(net, blob):
    return net.add("", "Concat", [net.convolve("", blob), net.convolve("", net.convolve("", blob))])


def dense(net, blob):
    return net.add("", "Concat", [blob, net.convolve("", net.add("", "BatchNorm", [blob]))])


def plain(net, blob):
    return net.add("", "Pooling", [net.convolve("", blob)], "pooling_param { kernel_size: 1 }")


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        (fire, "3 fire modules"),
        (inception, "3 inception modules"),
        (dense, "3 dense layers"),
        (plain, "3 repeats"),
    ],
)
def test_each_kind_of_unit_is_told_by_its_wiring(unit, expected):
    net = Builder(anonymous=True)
    unit(net, unit(net, unit(net, "data")))
    assert described(net.text) == [expected]


def test_an_auxiliary_head_is_a_block_of_its_own():
    net = Builder(anonymous=True)
    middle = inception(net, inception(net, "data"))
    net.add("", "Softmax", [net.convolve("", middle)])
    inception(net, inception(net, middle))
    assert described(net.text) == ["2 inception modules", "chain", "2 inception modules"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fire2/squeeze1x1", "fire2"),
        ("conv4_3", "conv4"),
        ("mbox_loc", "mbox"),
        ("inception_resnet_v2_a1_1x1", "inception_resnet_v2_a1"),
        ("Net/Mixed_5b/Branch_0/Conv", "Net/Mixed_5b"),
        ("", ""),
    ],
)
def test_the_stem_of_a_name(name, expected):
    assert stem(name) == expected


def test_the_name_of_a_stretch_does_not_repeat_itself():
    assert span_name("conv10", "conv13") == "conv10–13"
    assert span_name("conv4_mbox", "conv9_mbox") == "conv4–9_mbox"
    assert span_name("conv1", "pool1") == "conv1 … pool1"


def test_a_repeated_block_follows_the_original_and_deleting_it_restores_the_text():
    net = Snapshot.parse(resnet(3, 4))
    rewrite = repeat_block(net, find_blocks(net)[1].children[1])
    longer = net.apply(rewrite)
    assert not longer.problems
    assert [child.name for child in find_blocks(longer)[1].children] == ["res1a", "res1b", "res1b2", "res1c"]
    assert longer.layers[longer.find_layer("res1b2")].bottoms[0] == "res1b"
    assert longer.layers[longer.find_layer("res1c")].bottoms[0] == "res1b2"
    assert longer.apply(delete(longer, rewrite.selection)).text == net.text


@needs_shared
@pytest.mark.parametrize(
    ("file", "repeats"),
    [
        ("KaimingHe__deep-residual-networks/ResNet-152-deploy", [3, 8, 36, 3]),
        ("BVLC__caffe/bvlc_googlenet__deploy", [2, 5, 2]),
        ("soeaver__caffe-model/cls__densenet__deploy_densenet121", [6, 12, 24, 16]),
        ("soeaver__caffe-model/cls__resnext__deploy_resnext50-32x4d", [3, 4, 6, 3]),
        ("chuanqi305__MobileNet-SSD/deploy", [2, 2, 6, 2, 4, 6]),
        ("forresti__SqueezeNet/SqueezeNet_v1.1__deploy", [2, 2, 4]),
    ],
)
def test_published_nets_fold_into_their_stages(file, repeats):
    blocks = find_blocks(Snapshot.open(CORPUS / f"{file}.prototxt"))
    assert [block.repeats for block in blocks if block.repeats > 1] == repeats
    assert len(blocks) < 10


def test_a_long_run_is_divided():
    net, blob = Builder(anonymous=True), "data"
    for _ in range(120):
        blob = dense(net, blob)
    [run] = find_blocks(Snapshot.parse(net.text))
    assert (run.description, [child.repeats for child in run.children]) == ("120 dense layers", [50, 50, 20])
