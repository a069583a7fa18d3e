"""A list that cannot be changed, for results that several snapshots share."""

from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


class ReadOnlyList(list[T]):
    """Unlike a tuple, it equals a list of the same items, so `net.problems == []` works."""

    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("A snapshot's lists are read-only. Copy one with list(...) to change it.")

    append = extend = insert = pop = remove = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return ReadOnlyList, (list(self),)  # by default, `copy` would append the items
