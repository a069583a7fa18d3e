"""Least-recently-used caches that share a limit in bytes."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Any, NamedTuple

VERSIONS = 3  # of one thing: enough to undo, or to switch between two settings, without computing again
# What an entry costs apart from its tensors, so that tiny ones cannot pile up without end.
_OVERHEAD_BYTES = 1024


class Budget:
    """The bytes that some caches may hold between them. Each of those may be on a thread of its own."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self.lock = Lock()  # guards this and all its caches
        self.by_age: OrderedDict[tuple[Cache, Hashable], None] = OrderedDict()


class _Entry(NamedTuple):
    value: Any
    size: int
    subject: Hashable


class Cache:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.size = 0
        self._entries: dict[Hashable, _Entry] = {}
        self._versions: dict[Hashable, list[Hashable]] = {}  # each subject's keys, least recently used first

    def get(self, key: Hashable) -> Any:
        """None if it is not held."""
        with self._budget.lock:
            if (entry := self._entries.get(key)) is None:
                return None
            self._budget.by_age.move_to_end((self, key))
            versions = self._versions[entry.subject]
            versions.remove(key)
            versions.append(key)
            return entry.value

    def put(self, key: Hashable, value: Any, size: int, subject: Hashable) -> None:
        """Keep a version of `subject`, such as a layer's result. Only its last few versions stay."""
        budget, size = self._budget, size + _OVERHEAD_BYTES
        with budget.lock:
            if key in self._entries:
                self._drop(key)
            if size > budget.limit:
                return
            self._entries[key] = _Entry(value, size, subject)
            budget.by_age[self, key] = None
            self.size += size
            budget.size += size
            versions = self._versions.setdefault(subject, [])
            versions.append(key)
            if len(versions) > VERSIONS:
                self._drop(versions[0])
            while budget.size > budget.limit:
                cache, oldest = next(iter(budget.by_age))
                cache._drop(oldest)

    def clear(self) -> None:
        with self._budget.lock:
            for key in list(self._entries):
                self._drop(key)

    def _drop(self, key: Hashable) -> None:
        entry = self._entries.pop(key)
        del self._budget.by_age[self, key]
        self.size -= entry.size
        self._budget.size -= entry.size
        self._versions[entry.subject].remove(key)
        if not self._versions[entry.subject]:
            del self._versions[entry.subject]
