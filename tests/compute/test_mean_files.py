"""A mean image as pycaffe keeps it."""

import numpy as np
import pytest
from PIL import Image

import netwright
from tests.compute.nets import input_layer, layer

NET = netwright.parse(input_layer("data", 1, 3, 2, 2) + layer("Power", "same", "data"))
PHOTO = Image.new("RGB", (2, 2), (30, 20, 10))


@pytest.mark.parametrize("shape", [(3,), (3, 4, 4), (1, 3, 2, 2)])
def test_a_mean_may_be_a_numpy_file(tmp_path, shape):
    np.save(tmp_path / "mean.npy", np.repeat([1.0, 2, 3], np.prod(shape) // 3).reshape(shape))
    assert netwright.run(NET, PHOTO, mean=tmp_path / "mean.npy")["data"][0, :, 0, 0].tolist() == [9, 18, 27]


@pytest.mark.parametrize(
    ("shape", "axes"), [((3, 6, 8), (1, 2, 0)), ((1, 6, 8), (1, 2, 0)), ((6, 8), (0, 1))]
)
def test_a_mean_may_be_laid_out_as_a_picture(tmp_path, shape, axes):
    mean = np.arange(np.prod(shape)).reshape(shape)
    np.save(tmp_path / "mean.npy", mean.transpose(axes))
    fed = netwright.run(NET, PHOTO, mean=tmp_path / "mean.npy")["data"][0]
    assert fed.tolist() == (np.reshape([10, 20, 30], (3, 1, 1)) - mean[..., 2:4, 3:5]).tolist()


@pytest.mark.parametrize("values", [[], [1, np.nan, 3]])
def test_a_mean_without_numbers_is_refused(tmp_path, values):
    np.save(tmp_path / "mean.npy", values)
    with pytest.raises(netwright.FileError, match="is no mean"):
        netwright.run(NET, PHOTO, mean=tmp_path / "mean.npy")
