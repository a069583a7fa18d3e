"""A cache from one round of work to the next, so that an unchanged tensor stays the very same array."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from compute.arrays import Array
from compute.inputs.sources import Source

Value = TypeVar("Value")


class Memo:
    """Remembers values from one round, such as one preview, to the next. Unused ones are then dropped."""

    def __init__(self) -> None:
        self._before: dict[Hashable, Any] = {}
        self._now: dict[Hashable, Any] = {}

    def next_round(self) -> None:
        self._before, self._now = self._now or self._before, {}

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if key not in self._now:
            self._now[key] = self._before[key] if key in self._before else make()
        return cast(Value, self._now[key])

    def call(self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        return self.get((function, *arguments), partial(function, *arguments))

    def derive(self, function: Callable[..., Value], array: Array, *arguments: Hashable) -> Value:
        """`function(array, *arguments)`, keyed by the array's id. It keeps the array, so the id is safe."""
        return self.get((function, id(array), *arguments), lambda: (function(array, *arguments), array))[0]

    def read(self, reader: Callable[..., Value], path: Source, *arguments: Hashable) -> Value:
        """`reader(path, *arguments)`, called again once the file has changed."""
        version = file_version(path) if isinstance(path, Path) else None
        return self.get((reader, path, version, *arguments), partial(reader, path, *arguments))


def file_version(path: Path) -> tuple[int, int] | None:
    """A file's time of modification and size; None if it is missing."""
    try:
        return (status := path.stat()).st_mtime_ns, status.st_size
    except (OSError, ValueError):
        return None
