"""A cache from one round of work to the next, so that an unchanged tensor stays the very same array."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from compute.arrays import Array

Value = TypeVar("Value")


class Memo:
    """Whatever a round does not ask for is dropped after it, which bounds the memory."""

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
        """Arrays are told apart by identity. Each is kept with its result, so no other can take its id."""
        return self.get((function, id(array), *arguments), lambda: (function(array, *arguments), array))[0]

    def read(self, reader: Callable[..., Value], path: Path, *arguments: Hashable) -> Value:
        """A file is read again once it has changed."""
        return self.get((reader, path, stamp(path), *arguments), partial(reader, path, *arguments))


def stamp(path: Path) -> tuple[int, int] | None:
    """None for a file that is not there."""
    try:
        return (status := path.stat()).st_mtime_ns, status.st_size
    except (OSError, ValueError):
        return None
