import pytest

from params.schema.dialect import Dialect
from params.schema.schema import schema_of
from params.schema.type_search import search_types


@pytest.mark.parametrize("dialect", [Dialect.CAFFE, Dialect.MYCAFFE])
@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("max pool", "Pooling"),
        ("nn.MaxPool2d", "Pooling"),
        ("avg pool", "Pooling (average)"),
        ("GlobalAveragePooling2D", "Pooling (global average)"),
        ("batch norm", "BatchNorm"),
        ("BatchNormalization", "BatchNorm"),
        ("fc", "InnerProduct"),
        ("Dense", "InnerProduct"),
        ("linear", "InnerProduct"),
        ("conv", "Convolution"),
        ("ConvTranspose2d", "Deconvolution"),
        ("relu", "ReLU"),
        ("leaky", "ReLU (leaky)"),
        ("CrossEntropyLoss", "SoftmaxWithLoss"),
        ("add", "Eltwise"),
    ],
)
def test_the_best_match_comes_first(dialect, text, best):
    assert search_types(schema_of(dialect), text)[0].title == best


@pytest.mark.parametrize("dialect", list(Dialect))
def test_each_type_is_found_first_by_its_name(dialect):
    schema = schema_of(dialect)
    for name in schema.layer_types:
        assert search_types(schema, name)[0].title == name
