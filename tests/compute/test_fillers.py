import numpy as np
import pytest

from compute.errors import ComputeError
from compute.seeds import generator
from compute.weights.fillers import fill
from params.schema.declarations.filler import FillerParameter, FillerType
from params.schema.dialect import Dialect

SHAPE = (40, 10, 8, 8)  # a fan-in of 640 and a fan-out of 2560


def filled(text, shape=SHAPE, dialect=Dialect.CAFFE, seed=0):
    return fill(FillerParameter.parse(text, dialect), shape, generator(seed), dialect)


@pytest.mark.parametrize("kind", [kind.name for kind in FillerType])
def test_every_filler_is_seeded_float32(kind):
    first, again = (filled(f'type: "{kind}"', dialect=Dialect.MYCAFFE) for _ in range(2))
    assert (first.shape, first.dtype) == (SHAPE, np.float32)
    assert np.array_equal(first, again)


@pytest.mark.parametrize(
    ("text", "mean", "variance"),
    [
        ("value: 3", 3, 0),
        ('type: "uniform" min: 2 max: 5', 3.5, 9 / 12),
        ('type: "gaussian" mean: 1 std: 2', 1, 4),
        ('type: "xavier"', 0, 1 / 640),
        ('type: "xavier" variance_norm: FAN_OUT', 0, 1 / 2560),
        ('type: "msra"', 0, 2 / 640),
        ('type: "msra" variance_norm: AVERAGE', 0, 2 / 1600),
    ],
)
def test_a_filler_draws_its_distribution(text, mean, variance):
    values = filled(text)
    assert values.mean() == pytest.approx(mean, abs=0.03 * variance**0.5)
    assert values.var() == pytest.approx(variance, rel=0.03)
    assert np.array_equal(values, filled(text, seed=1)) == (variance == 0)


def test_a_sparse_gaussian_keeps_its_share():
    assert (filled('type: "gaussian" sparse: 10') != 0).mean() == pytest.approx(10 / 40, abs=0.01)


def test_positive_unitball_sums_to_one():
    values = filled('type: "positive_unitball"')
    assert values.min() > 0
    np.testing.assert_allclose(values.sum((1, 2, 3)), 1, rtol=1e-5)


@pytest.mark.parametrize("ramp", [[0.25, 0.75, 0.75, 0.25], [0.5, 1, 0.5]])
def test_bilinear(ramp):
    np.testing.assert_allclose(
        filled('type: "bilinear"', (2, 1, len(ramp), len(ramp)))[1, 0], np.outer(ramp, ramp)
    )


def test_mycaffe_widens_the_default_uniform_and_has_a_sequence():
    assert filled('type: "uniform"').min() >= 0
    assert filled('type: "uniform"', dialect=Dialect.MYCAFFE).min() < -0.99
    np.testing.assert_allclose(filled('type: "sequence" value: 1', (3,), Dialect.MYCAFFE), [1, 1.01, 1.02])
    with pytest.raises(ComputeError, match="no filler called sequence"):
        fill(FillerParameter(type="sequence"), (3,), generator(0))
