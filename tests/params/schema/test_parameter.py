"""What every parameter class gets from its declaration."""

import io

import pytest

from params.schema.declarations.debug import DebugParameter
from params.schema.declarations.engine import Engine
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.index import all_classes
from params.schema.declarations.kernel import ConvolutionParameter, PoolingParameter, PoolMethod, RoundMode
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.lrn import LRNParameter, NormRegion
from params.schema.declarations.net import NetParameter
from params.schema.declarations.recurrent import RecurrentParameter
from params.schema.dialect import Dialect
from params.schema.fields import Kind, message_of
from params.schema.raw_fields import has_layout
from params.syntax.document import Document
from params.syntax.edits import apply_edits
from params.syntax.nodes import Node

CAFFE, MYCAFFE = Dialect.CAFFE, Dialect.MYCAFFE


def unusual(message, depth=0):
    """An instance with every field away from its default."""
    values = {}
    for field in message.fields:
        if field.ignored or (field.kind is Kind.MESSAGE and depth > 1):
            continue
        if field.kind is Kind.MESSAGE:
            value = unusual(field.message, depth + 1)
        elif field.options:
            value = field.options[-1].value
        elif field.form:
            value = "3->1" if field.kind is Kind.STRING else 7.0
        else:
            value = {
                Kind.BOOL: field.default is not True,
                Kind.INT: 7,
                Kind.FLOAT: 0.1 + 0.2,
                Kind.STRING: "a/b",
            }[field.kind]
        values[field.attribute] = (value,) * (1 + field.repeated) if field.holds_list else value
    return message.defaults.clone(**values)


@pytest.mark.parametrize("dialect", Dialect, ids=lambda dialect: dialect.id)
def test_every_class_survives_its_text_with_every_field_set(dialect):
    for cls in (cls for cls in all_classes() if dialect in cls.known_to):
        parameter = unusual(message_of(cls, dialect))
        assert cls.parse(parameter.to_text(dialect), dialect) == parameter, cls


@pytest.mark.parametrize("wrapped", [False, True])
def test_every_mycaffe_class_survives_the_binary_form(wrapped):
    stream, saved = io.BytesIO(), []
    for cls in (cls for cls in all_classes() if MYCAFFE in cls.known_to):
        if has_layout(cls):  # raw fields have tests of their own
            continue
        saved.append(unusual(message_of(cls, MYCAFFE)))
        saved[-1].save(stream, wrapped=wrapped)
    stream.seek(0)
    assert [type(parameter).load(stream) for parameter in saved] == saved


def test_the_binary_form_is_mycaffes():
    text = b"layer_param \r\n{\r\n   local_size: 7\r\n}\r\n"
    stream = io.BytesIO()
    LRNParameter.defaults(MYCAFFE).clone(local_size=7).save(stream, wrapped=True)
    assert stream.getvalue() == bytes([len(text)]) + text
    long = b"local_size: 9" + b" " * 287
    assert LRNParameter.load(io.BytesIO(b"\xac\x02" + long)) == LRNParameter(local_size=9, alpha=0.0001, k=2)


@pytest.mark.parametrize("data", [b"", b"\x80", b"\x10abc", b"\xff" * 6])
def test_a_broken_binary_form_is_refused(data):
    with pytest.raises(ValueError, match="data"):
        LRNParameter.load(io.BytesIO(data))


def test_defaults_follow_the_dialect():
    assert (LRNParameter.parse("").alpha, LRNParameter.parse("").k) == (1, 1)
    assert (LRNParameter.parse("", MYCAFFE).alpha, LRNParameter.parse("", MYCAFFE).k) == (0.0001, 2)
    assert RecurrentParameter.parse("").weight_filler is None
    assert RecurrentParameter.parse("", MYCAFFE).weight_filler == FillerParameter(type="xavier")
    assert LRNParameter().to_text(MYCAFFE) == "alpha: 1\nk: 1\n"


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ("strides: 2", CAFFE),
        ("strides: 2", MYCAFFE),
        ("stride: 2 stride: 3", CAFFE),
        ("pool: MAX pool: AVE", MYCAFFE),
        ("reshape_algorithm: ONXX", MYCAFFE),
        ("pad: -1", CAFFE),
        ("pool {", CAFFE),
    ],
)
def test_parsing_loses_nothing_in_silence(text, dialect):
    with pytest.raises(ValueError, match=text.split()[0].rstrip(":")):
        PoolingParameter.parse(text, dialect)


def test_writing_loses_nothing_in_silence():
    with pytest.raises(ValueError, match="round_mode"):
        PoolingParameter(round_mode=RoundMode.FLOOR).to_text(MYCAFFE)
    with pytest.raises(ValueError, match="one value"):
        PoolingParameter(kernel_size=(2, 3)).to_text(CAFFE)
    stacked = RecurrentParameter.defaults(MYCAFFE).clone(engine=Engine.CAFFE, num_layers=2)
    assert "num_layers: 2" in stacked.to_text(MYCAFFE)


@pytest.mark.parametrize("flag", [1, 1.0, True])
def test_a_flag_is_written_as_both_frameworks_read_it(flag):
    assert PoolingParameter(global_pooling=flag).to_text(MYCAFFE) == "global_pooling: true\n"


def test_writing_into_a_block_touches_only_what_differs():
    text = "p {\n  alpha: 1e-4  # tuned\n  local_size:   5\n  extra: 1\n}\n"
    changed = LRNParameter(alpha=0.0001, local_size=3, beta=0.5)
    edits = changed.write(Node.root(Document(text)).find("p"))
    assert (
        apply_edits(text, edits)
        == "p {\n  alpha: 1e-4  # tuned\n  local_size:   3\n  extra: 1\n  beta: 0.5\n}\n"
    )


def test_copying_takes_what_related_classes_share():
    convolution = ConvolutionParameter(num_output=8, kernel_size=(3,), pad_h=1, engine=Engine.CAFFE)
    pooling = PoolingParameter(pool=PoolMethod.AVE, stride=(2,)).copy_from(convolution)
    assert pooling == PoolingParameter(pool=PoolMethod.AVE, kernel_size=(3,), pad_h=1, engine=Engine.CAFFE)
    assert LRNParameter(k=3).copy_from(convolution) == LRNParameter(k=3, engine=Engine.CAFFE)
    recurrent = unusual(message_of(RecurrentParameter, MYCAFFE)).clone(bias_filler=None)
    assert RecurrentParameter().copy_from(recurrent) == recurrent == recurrent.clone()
    with pytest.raises(TypeError, match="share no fields"):
        DebugParameter().copy_from(convolution)


def test_a_setting_has_one_form_or_the_other():
    assert PoolingParameter(pad=(1,), pad_h=1).mixes_forms("pad")
    assert not PoolingParameter(pad=(1,), kernel_h=3, kernel_w=2).mixes_forms("pad")


@pytest.mark.parametrize(
    ("parameter", "tops", "in_caffe", "in_mycaffe"),
    [
        (PoolingParameter(), 1, "MAX", ""),
        (PoolingParameter(), 2, "mask", ""),
        (PoolingParameter(pool=PoolMethod.AVE), 1, "", ""),
        (PoolingParameter(pool=PoolMethod.STOCHASTIC, engine=Engine.CUDNN), 1, "", "STOCHASTIC"),
        (
            PoolingParameter(pool=PoolMethod.STOCHASTIC, engine=Engine.CAFFE),
            1,
            "engine is CAFFE",
            "engine is CAFFE",
        ),
        (LRNParameter(), 1, "", ""),
        (LRNParameter(local_size=17), 1, "at most 16", ""),
        (LRNParameter(k=0, beta=0), 1, "", ""),
        (LRNParameter(norm_region=NormRegion.WITHIN_CHANNEL), 1, "", "WITHIN_CHANNEL"),
        (ConvolutionParameter(dilation=(2,)), 1, "dilated", ""),
        (RecurrentParameter(), 1, "no cuDNN code", "DEFAULT"),
        (RecurrentParameter(engine=Engine.CUDNN), 1, "no cuDNN code", ""),
    ],
)
def test_the_engine_and_its_reason(parameter, tops, in_caffe, in_mycaffe):
    for dialect, reason in ((CAFFE, in_caffe), (MYCAFFE, in_mycaffe)):
        assert parameter.use_cudnn(dialect, tops=tops) == (not reason)
        assert reason in parameter.use_caffe_reason(dialect, tops=tops)


def test_caffes_unset_fillers_stay_zeros_in_mycaffe():
    text = ConvolutionParameter.parse("num_output: 3", CAFFE).to_text(MYCAFFE)
    read = ConvolutionParameter.parse(text, MYCAFFE)
    assert read.weight_filler == read.bias_filler == FillerParameter(type="constant", value=0)


@pytest.mark.parametrize(("source", "target"), [(CAFFE, MYCAFFE), (MYCAFFE, CAFFE)])
def test_a_layer_without_its_block_keeps_its_meaning(source, target):
    wanted, bare = LRNParameter.defaults(source), 'name: "n" type: "LRN"'
    layer = LayerParameter.parse(LayerParameter.parse(bare, source).to_text(target), target)
    assert layer.lrn_param == wanted
    net = NetParameter.parse(NetParameter.parse(f"layer {{ {bare} }}", source).to_text(target), target)
    assert net.layer[0].lrn_param == wanted
