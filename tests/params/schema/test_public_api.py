"""What a script sees: short reprs, read-only results, and clear errors for wrong arguments."""

import io

import pytest

from params.schema.declarations.engine import Engine
from params.schema.declarations.index import all_classes
from params.schema.declarations.kernel import PoolingParameter, PoolMethod
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.lrn import LRNParameter
from params.schema.dialect import CAFFE, Dialect
from params.schema.findings import Finding, Fix, Severity
from params.schema.schema import schema_of
from params.syntax.document import Document
from params.syntax.edits import TextEdit, apply_edits
from params.syntax.nodes import Node

TEXT = 'name: "n"\nlrn_param { k: 2 }\ndim: [1, 2]\n'
ROOT = Node.root(Document(TEXT))
SCHEMA = schema_of(Dialect.CAFFE)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (LRNParameter.parse("alpha: 1 local_size: 3"), "LRNParameter(local_size=3)"),
        (
            LayerParameter(pooling_param=PoolingParameter(pool=PoolMethod.AVE)),
            "LayerParameter(pooling_param=PoolingParameter(pool=PoolMethod.AVE))",
        ),
        (ROOT.document, "<Document of 41 characters>"),
        (ROOT, "<Node: top level>"),
        (ROOT.find("lrn_param"), "<Node lrn_param {…} on line 2>"),
        (ROOT.find("lrn_param.k"), "<Node k: 2 on line 2>"),
        (next(ROOT.children("dim")), "<Node dim: […] on line 3>"),
        (SCHEMA, "<Schema 'caffe'>"),
        (SCHEMA.layer.by_key["top"], "<Field top: repeated string in caffe>"),
        (Fix("Remove k", True, (TextEdit(0, 1),)), "<Fix 'Remove k', certain>"),
        (Finding(Severity.ERROR, "bad-value", "No \udcff."), r"<Finding error bad-value: 'No \udcff.'>"),
    ],
)
def test_reprs_are_short(value, expected):
    assert repr(value) == expected


def test_what_versions_share_is_read_only():
    document = ROOT.document.edited([TextEdit(7, 8, "m")])
    shared = document.items, document.starts, document.line_starts
    for collection in (*shared, SCHEMA.roots, SCHEMA.layer_types, SCHEMA.layer.by_key):
        with pytest.raises(TypeError):
            collection[0] = None


def test_a_dialect_can_be_given_by_its_id():
    lrn = LRNParameter.parse("local_size: 17", "mycaffe")
    assert lrn == LRNParameter.defaults("MyCaffe").clone(local_size=17)
    assert lrn.k == 2
    assert lrn.to_text("mycaffe") == "local_size: 17\n"
    assert lrn.use_cudnn("mycaffe") and not lrn.use_cudnn("caffe")
    assert "local_size: 17" in apply_edits(TEXT, lrn.write(ROOT.find("lrn_param"), "mycaffe"))


def test_a_list_becomes_a_tuple():
    assert PoolingParameter().clone(stride=[2]).stride == (2,)
    assert PoolingParameter(stride=[2], pad=[]).to_text() == "stride: 2\n"


@pytest.mark.parametrize("dialect", ["torch", None, CAFFE])
def test_an_unknown_dialect_is_refused(dialect):
    for method in (
        LRNParameter.defaults,
        LRNParameter().to_text,
        LRNParameter(engine=Engine.CAFFE).use_cudnn,
    ):
        with pytest.raises(ValueError, match="choose one of caffe, caffe-forks, mycaffe"):
            method(dialect)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LRNParameter.parse(b"k: 1"), "str, not bytes"),
        (lambda: LRNParameter().clone(size=3), "LRNParameter has no field size"),
        (lambda: LRNParameter().clone(local_size=2.5), "local_size must be of type int, not 2.5"),
        (lambda: LRNParameter().clone(engine="CAFFE"), "such as Engine.DEFAULT, not 'CAFFE'"),
        (lambda: PoolingParameter().clone(stride=2), "must be a tuple, not 2"),
        (lambda: PoolingParameter(stride=("2",)).to_text(), "Each value of PoolingParameter.stride"),
        (lambda: LayerParameter(top="data").to_text(), "must be a tuple, not 'data'"),
        (lambda: LayerParameter(lrn_param=LRNParameter(k="2")).to_text(), "LRNParameter.k must be"),
        (lambda: LRNParameter().write(ROOT.find("name")), "Node of a block"),
        (lambda: LRNParameter().copy_from({"k": 1}), "parameter object, not dict"),
        (lambda: LRNParameter().save("lrn.bin"), "binary mode"),
        (lambda: LRNParameter.load(io.StringIO("k: 1")), "binary mode"),
    ],
)
def test_a_wrong_argument_gets_a_clear_error(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize("dialect", Dialect)
def test_every_default_has_its_declared_type(dialect):
    for cls in all_classes():
        defaults = cls.defaults(dialect)
        assert cls().clone(**{name: getattr(defaults, name) for name in cls.__struct_fields__}) == defaults
