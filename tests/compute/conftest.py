import pytest

from compute.kernels import cpu_convolution


@pytest.fixture(scope="module")
def eager_winograd():
    """Winograd's method is used wherever it can be, whether or not it pays on this processor."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cpu_convolution, "_SHORT_SUM_COST", 0)
        cpu_convolution.grid_convolvers.cache_clear()
        yield
    cpu_convolution.grid_convolvers.cache_clear()
