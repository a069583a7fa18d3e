"""The classes that MyCaffe saves as raw fields, and the blocks whose text it miswrites.

The bytes are put together here as its Save methods write them.
"""

import io
import struct

import pytest

from params.schema.catalog.mycaffe_numbers import block_number
from params.schema.declarations.annotation import BatchSampler
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.learning import ParamSpec
from params.schema.declarations.multibox import MultiBoxLossParameter
from params.schema.declarations.mycaffe.activation import MathFunction, MathParameter, MishParameter
from params.schema.declarations.mycaffe.shape import MergeParameter
from params.schema.declarations.net import NetParameter
from params.schema.declarations.normalization import NormalizeParameter
from params.schema.declarations.state import NetState, NetStateRule
from params.schema.dialect import MYCAFFE
from params.schema.fields import message_of
from params.schema.type_lookup import layer_types_of


def string(text):
    return bytes([len(text)]) + text.encode()


def numbers(codes, *values):
    return struct.pack(f"<{codes}", *values)


def block(*lines):
    return string("layer_param \r\n{\r\n" + "".join(f"   {line}\r\n" for line in lines) + "}\r\n")


def saved(parameter, **options):
    parameter.save(stream := io.BytesIO(), **options)
    return stream.getvalue()


LRN = 67
LAYER_TEXT = 'name: "n" type: "LRN" bottom: "a" top: "b" propagate_down: false lrn_param { local_size: 7 }'
LAYER = b"".join(
    [
        *(numbers("i", LRN), string("n"), numbers("i", 1), string("a"), numbers("i", 1), string("b")),
        *(numbers("iiii?iiii", 0, 0, 0, 1, False, 0, 0, 1, LRN), block("local_size: 7")),
    ]
)
RAW = [
    (ParamSpec, "lr_mult: 10 decay_mult: 0 share_mode: PERMISSIVE", string("") + numbers("idd", 1, 10, 0)),
    (BlobShape, "dim: 2 dim: -1", numbers("iii", 2, 2, -1)),
    (NetState, 'phase: TRAIN level: 4 stage: "s"', numbers("iii", 1, 4, 1) + string("s")),
    (
        NetStateRule,
        'phase: TRAIN max_level: 0 not_stage: "s"',
        numbers("i??iii", 1, 0, 1, 0, 0, 1) + string("s"),
    ),
    (
        BatchSampler,
        "max_sample: 1 max_trials: 50 sampler { min_scale: 0.3 } "
        "sample_constraint { max_jaccard_overlap: 0.7 }",
        numbers("?IIffff??f????", 1, 1, 50, 0.3, 1, 1, 1, 0, 1, 0.7, 0, 0, 0, 0),
    ),
    (LayerParameter, LAYER_TEXT, LAYER),
    (
        NetParameter,
        f'name: "net" force_backward: true layer {{ {LAYER_TEXT} }}',
        string("net") + numbers("iii?iii?i", 0, 0, 0, True, 2, 0, 0, False, 1) + LAYER,
    ),
]


@pytest.mark.parametrize(("cls", "text", "data"), RAW, ids=[cls.__name__ for cls, _, _ in RAW])
def test_raw_fields_are_mycaffes(cls, text, data):
    parameter = cls.parse(text, MYCAFFE)
    assert saved(parameter, wrapped=True) == data
    assert cls.load(io.BytesIO(data)) == cls.load(io.BytesIO(saved(parameter))) == parameter
    for length in range(len(data)):
        with pytest.raises(ValueError, match="data"):
            cls.load(io.BytesIO(data[:length]))


def test_every_type_and_block_has_a_number_of_its_own():
    blocks = [name for name in message_of(LayerParameter, MYCAFFE).by_attribute if name.endswith("_param")]
    assert [name for name in blocks if block_number(name) is None] == []
    assert len(set(map(block_number, blocks))) == len(blocks)
    for kind in layer_types_of(MYCAFFE).values():
        layer = LayerParameter.parse(f'type: "{kind.name}"', MYCAFFE)
        assert LayerParameter.load(io.BytesIO(saved(layer))).type in (kind.name, kind.mycaffe.written)


@pytest.mark.parametrize(
    ("parameter", "reason"),
    [
        (LayerParameter(type="ReLU", freeze_learning=True), "no place for freeze_learning"),
        (NetParameter(layer=(LayerParameter(type="Python"),)), "none for 'Python'"),
        (BlobShape(dim=(2**40,)), "too large"),
    ],
)
def test_what_the_form_cannot_hold_is_refused_before_anything_is_written(parameter, reason):
    with pytest.raises(ValueError, match=reason):
        parameter.save(stream := io.BytesIO())
    assert not stream.getvalue()


@pytest.mark.parametrize(
    ("cls", "lines", "values"),
    [
        (
            MergeParameter,
            ["copy_axis: 0", "order_major_axis: 1", "src_spatialdim_idx2: 3"],
            {"src_spatialdim_start_idx2": 3},
        ),
        (MathParameter, ["fuction: SQRT"], {"function": MathFunction.SQRT}),
        (MishParameter, ["threshold: 12.5", "method: 12.5"], {"threshold": 12.5, "method": 1}),
        (MultiBoxLossParameter, ["ignore_cross_boundary_bbox: True"], {"ignore_cross_boundary_bbox": True}),
        (NormalizeParameter, ["esp: 1E-05"], {"eps": 1e-5}),
    ],
)
def test_a_miswritten_key_is_read(cls, lines, values):
    assert cls.load(io.BytesIO(block(*lines))) == cls.defaults(MYCAFFE).clone(**values)


def test_a_merge_along_another_axis_is_refused():
    with pytest.raises(ValueError, match="copy_axis"):
        MergeParameter.load(io.BytesIO(block("copy_axis: 1")))
