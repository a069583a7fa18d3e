"""Keeps the caches within what a GPU has free, which changes as other programs come and go."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, Protocol
from weakref import WeakSet

# Of the memory that is ours or free. The rest is for the layer that is running, and for other programs.
_CACHE_SHARE = 0.5


class Evictable(Protocol):
    size: int  # in bytes

    def evict_oldest(self) -> None: ...


# Those of all runners, since CuPy has one pool for the whole process.
_caches: WeakSet[Evictable] = WeakSet()
_caches_lock = Lock()


def register(cache: Evictable) -> None:
    with _caches_lock:
        _caches.add(cache)


def shrink_caches(limit: int) -> None:
    """Evict from the largest cache until they hold at most `limit` bytes between them."""
    with _caches_lock:
        while sum(cache.size for cache in _caches) > limit:
            max(_caches, key=lambda cache: cache.size).evict_oldest()


def cached_bytes() -> int:
    with _caches_lock:
        return sum(cache.size for cache in _caches)


@contextmanager
def evicting(cupy: Any) -> Iterator[None]:
    """Within this, an allocation that fails evicts and tries again. Afterwards the caches fit their share."""
    pool = cupy.get_default_memory_pool()

    def allocate(size: int) -> Any:
        while held := cached_bytes():
            try:
                return pool.malloc(size)
            except MemoryError:
                shrink_caches(held // 2)  # much at once, since CuPy collects garbage before each failure
        return pool.malloc(size)

    with cupy.cuda.using_allocator(allocate):
        yield
    free, _ = cupy.cuda.runtime.memGetInfo()
    # The user can cap the pool with CUPY_GPU_MEMORY_LIMIT; 0 is no cap.
    limit = int(_CACHE_SHARE * min(free + pool.total_bytes(), pool.get_limit() or sys.maxsize))
    shrink_caches(limit)
    if pool.free_bytes() > free:  # the pool hoards more than it has left to others
        pool.free_all_blocks()
