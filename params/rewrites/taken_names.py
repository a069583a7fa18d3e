"""The names that a new layer or blob cannot have."""

from collections.abc import Container


class TakenNames:
    """The names in some tables of a layer index, and those added since. It copies none of the tables."""

    def __init__(self, *tables: Container[str]) -> None:
        self._added: set[str] = set()
        self._tables = (*tables, self._added)

    def __contains__(self, name: object) -> bool:
        for table in self._tables:  # noqa: SIM110 (a free number can be thousands away, and any() is slow)
            if name in table:
                return True
        return False

    def add(self, name: str) -> None:
        self._added.add(name)
