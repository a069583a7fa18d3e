import numpy as np
import pytest

from compute.arrays import FLT_MAX
from compute.results.comparing import difference
from tests.compute.nets import noise


def with_outlier(outlier, rest, count=1000):
    return np.float32([outlier, *[rest] * (count - 1)])


@pytest.mark.parametrize(
    ("outlier", "here", "there", "count"),
    [(0.99, 8.3e-7, 8.3e-6, 1000), (1, 1e-20, 1e-19, 1000), (1e6, 0.5, 9, 1000), (1e12, 0.5, 0.51, 4)],
)
def test_an_outlier_does_not_excuse_the_rest(outlier, here, there, count):
    found = difference(with_outlier(outlier, here, count), with_outlier(outlier, there, count))
    assert found.startswith(f"{count - 1} of {count:,} values differ")


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize("dead", [0, 0.8])
def test_rounding_agrees_and_a_thousandth_does_not_at_any_scale(scale, dead):
    reference = noise(10_000) * np.float32(scale)
    got = reference + np.float32(3e-6) * abs(reference).max() * np.sign(noise(10_000, seed=1))
    for values in (got, reference):
        values[: int(dead * values.size)] *= np.float32(1e-20)
    assert not difference(got, reference)
    assert difference(reference * np.float32(1.001), reference)


@pytest.mark.parametrize("values", [0, [], [0, 0], [np.nan, np.inf, -FLT_MAX, 2]])
def test_special_values_agree_with_themselves_only(values):
    reference = np.array(values, np.float32)
    assert not difference(reference, reference)
    assert bool(difference(reference + 1, reference)) == bool(reference.size)


def test_a_blob_that_cancels_wholly_agrees_only_while_it_is_rounding():
    here, there, bottom = np.float32([1.5e-7, 0]), np.float32([-1.4e-7, 1e-8]), np.float32([2, -2])
    assert not difference(here, there, bottoms=[bottom])
    assert difference(here, there, bottoms=[bottom * 1e-6])
    assert difference(here * 1e4, there * 1e4, bottoms=[bottom * 1e9])
    assert difference(here, there + np.nan, bottoms=[bottom])


@pytest.mark.parametrize("large", [1, 90, 100, 101, 102, 110, 1000])
def test_the_quick_test_accepts_nothing_that_the_full_one_refuses(large, monkeypatch):
    reference = np.float32([1] * large + [1e-4] * (1000 - large) + [0] * 500)
    versions = [reference + np.float32(gap) for gap in np.geomspace(1e-9, 1e-3, 40)]
    quick = [difference(got, reference) for got in versions]
    monkeypatch.setattr("compute.results.comparing._plainly_agrees", lambda *arguments: False)
    assert quick == [difference(got, reference) for got in versions]
    assert not quick[0] and quick[-1]
