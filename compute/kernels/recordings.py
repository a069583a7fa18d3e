"""Noting the kernels that some work launches, so as to do it again without the Python around them."""

import numpy as np

from compute.arrays import Array
from compute.cancellation import piece_steps
from compute.kernels.operations import Recording
from compute.kernels.threads import Call, LaunchTable, noted_calls


class CpuRecording(Recording):
    _table: LaunchTable

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._flags: list[Array] = []

    def __enter__(self) -> None:
        self._token = noted_calls.set(self._calls)

    def __exit__(self, *raised: object) -> None:
        noted_calls.reset(self._token)

    def has_just_filled(self, tensor: Array) -> bool:
        return bool(self._calls) and _owner(self._calls[-1].top) is _owner(tensor)

    def finish(self) -> bool:
        calls = self._calls
        self._flags = [c.source[c.launch.flag_at :] for c in calls if c.launch.flag_at is not None]
        if self._has_failed() or sum(call.launch.steps for call in calls) > piece_steps():
            return False
        self._table = LaunchTable(calls)
        sizes = {id(array): array.nbytes for _, *arrays in calls for array in arrays}
        self.size = sum(sizes.values()) + self._table.scratch.nbytes
        return True

    def replay(self) -> bool:
        self._table()
        if not self._has_failed():
            return True
        for flag in self._flags:
            flag[0] = 0
        return False

    def _has_failed(self) -> bool:
        return any(map(np.ndarray.item, self._flags))


def _owner(array: Array) -> Array:
    return array if array.base is None else array.base
