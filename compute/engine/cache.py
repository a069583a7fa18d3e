"""Least-recently-used caches that share a limit in bytes."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Any

from msgspec import Struct

VERSIONS = 3  # of one thing: enough to undo, or to switch between two settings, without computing again
# What an entry costs apart from its tensors, so that tiny ones cannot pile up without end.
_OVERHEAD_BYTES = 1024


class Budget:
    """The bytes that some caches may hold between them. Each of those may be on a thread of its own."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self.lock = Lock()  # guards this and all its caches
        self.by_age: OrderedDict[_Entry, Cache] = OrderedDict()


class _Entry(Struct, eq=False, gc=False):
    key: Hashable
    value: Any
    size: int
    subject: Hashable


class Cache:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.size = 0
        self._entries: dict[Hashable, _Entry] = {}
        self._versions: dict[Hashable, list[_Entry]] = {}  # of each subject, the least recently used first

    def get(self, key: Hashable) -> Any:
        """None if it is not held."""
        if key not in self._entries:  # after an edit most look-ups miss, and a miss needs no lock
            return None
        with self._budget.lock:
            if (entry := self._entries.get(key)) is None:
                return None
            self._budget.by_age.move_to_end(entry)
            versions = self._versions[entry.subject]
            if versions[-1] is not entry:
                versions.remove(entry)
                versions.append(entry)
            return entry.value

    def put(self, key: Hashable, value: Any, size: int, subject: Hashable, most: int = VERSIONS) -> None:
        """Keep a version of `subject`, such as a layer's result. Only its last `most` versions stay."""
        budget, entries = self._budget, self._entries
        size += _OVERHEAD_BYTES
        with budget.lock:
            if (entry := entries.get(key)) is not None:
                # Each layer of a run on a new input replaces a result of the same size.
                if entry.size == size and entry.subject == subject and len(self._versions[subject]) == 1:
                    entry.value = value
                    budget.by_age.move_to_end(entry)
                    return
                self._drop(entry)
            if size > budget.limit:
                return
            entry = entries[key] = _Entry(key, value, size, subject)
            budget.by_age[entry] = self
            self.size += entry.size
            budget.size += entry.size
            versions = self._versions.setdefault(subject, [])
            versions.append(entry)
            while len(versions) > most:
                self._drop(versions[0])
            while budget.size > budget.limit:
                oldest, cache = next(iter(budget.by_age.items()))
                cache._drop(oldest)

    def evict_oldest(self) -> None:
        """Drop the least recently used entry, if there is one."""
        with self._budget.lock:
            for entry, cache in self._budget.by_age.items():
                if cache is self:
                    self._drop(entry)
                    return

    def clear(self) -> None:
        with self._budget.lock:
            for entry in list(self._entries.values()):
                self._drop(entry)

    def _drop(self, entry: _Entry) -> None:
        del self._entries[entry.key], self._budget.by_age[entry]
        self.size -= entry.size
        self._budget.size -= entry.size
        versions = self._versions[entry.subject]
        versions.remove(entry)
        if not versions:
            del self._versions[entry.subject]
