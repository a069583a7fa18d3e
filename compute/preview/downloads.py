"""Bringing values from a device in few transfers, since each transfer waits for a GPU."""

from collections.abc import Iterable

from compute.arrays import Array, HostArray
from compute.device import Device


class Download:
    """Some float32 tensors that the host will need. They are fetched when first read, or with others."""

    def __init__(self, device: Device, *tensors: Array) -> None:
        self.device, self.tensors = device, tensors
        self.fetched: list[HostArray] | None = None

    @property
    def values(self) -> list[HostArray]:
        fetch_together([self])
        assert self.fetched is not None
        return self.fetched


def fetch_together(downloads: Iterable[Download]) -> None:
    """Fetch, in one transfer, those that have not been fetched yet. They must be on one device."""
    if missing := [each for each in dict.fromkeys(downloads) if each.fetched is None]:
        tensors = [tensor for each in missing for tensor in each.tensors]
        arrays = iter(missing[0].device.to_host_together(tensors))
        for each in missing:
            each.fetched = [next(arrays) for _ in each.tensors]
