"""A tensor that outlives its preview. It imports no NumPy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from compute.arrays import Array, HostArray
    from compute.device import Device
    from params.net.layer import Layer


class PinnedTensor(Struct, frozen=True, eq=False):
    """A whole tensor, still on its device, for pinning and export."""

    tensor: Array
    device: Device
    name: str
    layer: Layer  # with the settings that gave this tensor

    def values(self) -> HostArray:
        return self.device.to_host(self.tensor)
