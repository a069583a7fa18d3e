import re
from collections import Counter

import pytest

from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.rewrites.upgrade import upgrade
from params.syntax.edits import TextEdit, apply_edits, composed
from params.syntax.patch import EditError
from tests.params.rewrites.porting_support import result
from tests.shared import CORPUS, CORPUS_FILES, needs_shared

CASES = {
    "type and key": ("layers { type: SOFTMAX_LOSS }", 'layer { type: "SoftmaxWithLoss" }'),
    "type by number": ("layers { type: 18 }", 'layer { type: "ReLU" }'),
    "mixed": (
        'layer { type: "ReLU" }\nlayers { type: TANH }\nlayers { type: "PReLU" }',
        'layer { type: "ReLU" }\nlayer { type: "TanH" }\nlayer { type: "PReLU" }',
    ),
    "renamed by hand": ("layer { type: RELU blobs_lr: 2 }", 'layer { type: "ReLU" param { lr_mult: 2 } }'),
    "rates and sharing": (
        'layers { type: CONVOLUTION param: "w" blobs_lr: [1, 2] weight_decay: 0 '
        "blob_share_mode: PERMISSIVE }",
        'layer { type: "Convolution" param { name: "w" share_mode: PERMISSIVE lr_mult: 1 decay_mult: 0 } '
        "param { lr_mult: 2 } }",
    ),
    "tabs, CRLF and GBK": (
        "layers {\r\n\ttype: INNER_PRODUCT\r\n\tblobs_lr: 1\r\n\tweight_decay: 0 # \udcd6\udcd0\r\n}\r\n",
        'layer {\r\n\ttype: "InnerProduct"\r\n\tparam {\r\n\t\tlr_mult: 1\r\n\t\tdecay_mult: 0\r\n\t}\r\n'
        "\t# \udcd6\udcd0\r\n}\r\n",
    ),
    "old transformation wins": (
        "layers { type: DATA data_param { scale: 2 batch_size: 1 mirror: true } "
        "transform_param { scale: 3 } }",
        'layer { type: "Data" data_param { batch_size: 1 } transform_param { scale: 2 mirror: true } }',
    ),
    "every data layer gets the block, as in Caffe": (
        "layers { type: DATA data_param { crop_size: 2 } }\nlayers { type: DATA data_param { } }",
        'layer { type: "Data" data_param { } transform_param { crop_size: 2 } }\n'
        'layer { type: "Data" data_param { } transform_param { } }',
    ),
    "input_dim": (
        'input: "a"\ninput_dim: 1 # batch\ninput_dim: 2\ninput_dim: 3\ninput_dim: 4\n',
        'layer {\n  name: "input"\n  type: "Input"\n  top: "a"\n  input_param {\n    shape {\n      # batch\n'
        "      dim: 1\n      dim: 2\n      dim: 3\n      dim: 4\n    }\n  }\n}\n",
    ),
    "input after the layers": (
        'layer { type: "ReLU" }\ninput: "a"\ninput_shape { dim: 5 }\n',
        'layer {\n  name: "input"\n  type: "Input"\n  top: "a"\n  input_param {\n    shape {\n      dim: 5\n'
        '    }\n  }\n}\nlayer { type: "ReLU" }\n',
    ),
    "V0 with padding": (
        'layers { layer { name: "p" type: "padding" pad: 2 } bottom: "a" top: "p" }\n'
        'layers {\n  layer {\n    name: "c"\n    type: "conv"\n    kernelsize: 5 # wide\n'
        "    blobs_lr: 1.\n  }\n"
        '  bottom: "p"\n  top: "c"\n}\n',
        'layer {\n  name: "c"\n  type: "Convolution"\n  bottom: "a"\n  top: "c"\n'
        "  param {\n    lr_mult: 1.\n  }\n"
        "  convolution_param {\n    # wide\n    kernel_size: 5\n    pad: 2\n  }\n}\n",
    ),
    "solver": ("solver_type: RMSPROP # why\nbase_lr: 1\n", 'type: "RMSProp" # why\nbase_lr: 1\n'),
    "solver by number": ("solver_type: 1", 'type: "Nesterov"'),
    "net within a solver": (
        "base_lr: 1 net_param { layers { type: RELU } }",
        'base_lr: 1 net_param { layer { type: "ReLU" } }',
    ),
}


@pytest.mark.parametrize(("old", "new"), CASES.values(), ids=CASES)
def test_upgrading(old, new):
    assert result(upgrade, old)[0] == new
    assert not upgrade(Snapshot.parse(new)).edits


def test_transformation_keys_that_caffe_ignores_stay_dead():
    text = 'layer { name: "d" type: "Data" data_param { scale: 2 } }'
    upgraded, notes = result(upgrade, text)
    assert upgraded == text
    assert "ignores" in notes


def test_a_v0_key_that_the_type_does_not_read_is_reported():
    upgraded, notes = result(upgrade, 'layers { layer { name: "r" type: "relu" stride: 2 } }')
    assert "stride" not in upgraded
    assert "Dropped stride from r" in notes


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('layers { name: "b" type: NO_SUCH }', "modern name is unknown"),
        ('layers { layer { type: "odd" } }', "modern name is unknown"),
        ('input: "a" input_dim: 1', "four input_dim"),
        ('type: "Adam" solver_type: SGD', "Remove one"),
        ("layers { type: RELU\nlayers { type: RELU }", "syntax error on line"),
    ],
)
def test_refusals(text, reason):
    with pytest.raises(EditError, match=reason):
        upgrade(Snapshot.parse(text))


def test_two_passes_compose_into_edits_of_the_first_text():
    text, first = "abcdefgh", [TextEdit(1, 3, "XYZ"), TextEdit(6, 7)]
    between, second = apply_edits(text, first), [TextEdit(2, 5, "-"), TextEdit(8, 8, "!")]
    assert composed(first, between, second) == [TextEdit(1, 4, "X-"), TextEdit(6, 7), TextEdit(8, 8, "!")]


@needs_shared
@pytest.mark.parametrize(
    "name", [row["file"] for row in CORPUS_FILES if row["flavour"].startswith("caffe-v")]
)
def test_old_nets_of_the_corpus_keep_their_meaning_and_comments(name):
    old = Snapshot.open(CORPUS / name)
    new = old.edited(upgrade(old).edits)
    assert {layer.format for layer in new.layers} == {Format.MODERN}
    assert [layer.parameter for layer in new.layers] == [
        layer.parameter for layer in old.layers if layer.padding is None
    ]
    assert Counter(re.findall("#.*", new.text)) == Counter(re.findall("#.*", old.text))
