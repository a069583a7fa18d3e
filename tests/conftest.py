"""The devices that tests run on. The GPU is the machine's own if it has one, and otherwise emulated."""

from functools import cache

import pytest

from compute.device import Device, choose_device
from tests.emulated_card import card as emulated


def pytest_configure():
    if not emulated.obstacle():
        emulated.install()


@pytest.fixture
def card(request):
    """Lets the program find a GPU."""
    if emulated.has_real_card():
        pytest.importorskip("cupy", reason="the GPU needs CuPy")
    else:
        request.getfixturevalue("emulated_card")


@cache
def _checked_gpu():
    return choose_device("gpu")


@pytest.fixture
def gpu(card):
    return _checked_gpu()


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    """The same test body runs on each."""
    return request.getfixturevalue("gpu") if request.param == "gpu" else Device()


@pytest.fixture
def emulated_card():
    """Lets the program find the emulated card. Gives its counters, and its size, which a test may change."""
    if reason := emulated.obstacle():
        pytest.skip(reason)
    with emulated.visible() as state:
        total_bytes = state.total_bytes
        yield state
        state.total_bytes = total_bytes
