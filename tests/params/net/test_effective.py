"""The value in effect for a field, and where it comes from."""

import pytest

from params.net.effective import Origin, effective_value
from params.net.snapshot import Snapshot
from params.schema.declarations.kernel import PoolMethod
from params.schema.dialect import Dialect
from params.syntax.patch import EditError
from tests.params.net.support import DATA, conv, pool

POOL = pool("kernel_h: 2 kernel_w: 3 pad: 1")


@pytest.mark.parametrize(
    ("path", "values", "origin", "texts"),
    [
        ("pad", (1,), Origin.SET, ["1"]),
        ("pad_h", (1,), Origin.DERIVED, ["1"]),
        ("kernel_size", (2, 3), Origin.DERIVED, ["2", "3"]),
        ("stride", (1,), Origin.DEFAULT, ["1"]),
        ("pool", (PoolMethod.MAX,), Origin.DEFAULT, ["MAX"]),
    ],
)
def test_a_value_is_typed_and_tells_its_origin(path, values, origin, texts):
    value = effective_value(Snapshot.parse(DATA + POOL), 1, f"pooling_param.{path}")
    assert (value.values, value.origin, value.texts) == (values, origin, texts)


def test_a_block_is_a_parameter_object():
    value = effective_value(Snapshot.parse(DATA + POOL), 1, "pooling_param")
    assert value.values[0].kernel_w == 3
    assert value.texts == ["kernel_h: 2 kernel_w: 3 pad: 1"]


def test_a_missing_block_passes_on_its_own_default():
    net = Snapshot.parse(DATA + conv(), Dialect.MYCAFFE)
    assert effective_value(net, 1, "convolution_param.weight_filler.type").texts == ["xavier"]


def test_an_undeclared_key_gives_its_text():
    value = effective_value(Snapshot.parse(DATA + pool("novel: 0x10")), 1, "pooling_param.novel")
    assert (value.field, value.texts, value.origin) == (None, ["0x10"], Origin.SET)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("pooling_param.strid", "Did you mean stride"),
        ("bottom[1]", "There is no"),
        ("pooling_param.pad", "pad:"),
    ],
)
def test_what_has_no_value_is_refused(path, message):
    with pytest.raises(EditError, match=message):
        effective_value(Snapshot.parse(DATA + pool("pad: wide")), 1, path)
