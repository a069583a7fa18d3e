"""A runner's tensors on its device: inputs, weights and results, within one budget."""

from collections.abc import Iterable
from itertools import count

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from compute.arrays import FLOAT, Array, HostArray
from compute.device import Device
from compute.engine.cache import Budget, Cache
from compute.forward_context import require_room
from compute.weights.resolver import FillerSpec, WeightSource
from compute.weights.stored import StoredBlob
from params.net.shapes import Shape, known


class InputTensor(Struct, eq=False, gc=False):
    """A copy of an input array, so that the caller can go on changing the original."""

    data: bytes  # the memory of `host`
    host: HostArray
    tensor: Array
    key: int
    is_new: bool = True  # until a run has started on it


class TensorStore:
    """Moves inputs and weights to the device, and holds the cache of those and of results."""

    def __init__(self, device: Device, largest: int, budget: Budget) -> None:
        self.device = device
        self.largest = largest  # bytes in one tensor
        self.cache = Cache(budget)
        device.register_cache(self.cache)
        self._fresh_key = count().__next__

    def input_tensor(self, name: str, values: ArrayLike) -> InputTensor:
        """An input on the device. It keeps its key, and so its results, for as long as its values stay."""
        array, key = np.asarray(values), ("input", name)
        earlier: InputTensor | None = self.cache.get(key)
        if is_new_shape := not earlier or earlier.host.shape != array.shape:
            require_room(f"The input {name}", array.shape, self.largest)
        if array.dtype != FLOAT or not array.flags.c_contiguous:
            with self.device.guarded():
                array = np.asarray(array, FLOAT, "C")
        # The very same bits, so that NaN equals itself. Unlike ==, this compares without a copy.
        if earlier and not is_new_shape and earlier.data.startswith(array):  # type: ignore[arg-type]
            return earlier
        with self.device.reporting_faults():
            data = array.tobytes()
            host: HostArray = np.ndarray(array.shape, FLOAT, data)
            given = InputTensor(data, host, self.device.to_device(host), self._fresh_key())
        self.cache.put(key, given, len(data), key)
        return given

    def weight_tensor(self, source: WeightSource, shape: Shape, layer: int, slot: int) -> Array:
        if isinstance(source, StoredBlob) and self.device.xp is np:
            tensor = self.device.to_device(source.values)  # the caller holds it anyway
        elif (tensor := self.cache.get(source)) is None:
            require_room("a learned blob", shape, self.largest)
            tensor = self.device.to_device(source.make() if isinstance(source, FillerSpec) else source.values)
            freeze([tensor])
            self.cache.put(source, tensor, tensor.nbytes, ("learned", layer, slot))
        return tensor if tensor.shape == shape or known(shape) is None else tensor.reshape(shape)


def freeze(tensors: Iterable[Array]) -> None:
    """Make tensors read-only."""
    for tensor in tensors:
        if isinstance(tensor, np.ndarray):  # CuPy has no such flag
            tensor.setflags(write=False)
