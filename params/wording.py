"""Phrases that messages share: counts of things, and shortened lists of names."""

from collections.abc import Iterable

_IRREGULAR_PLURALS = {"axis": "axes"}


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as `1 top`, `3 axes` or `1,200 layers`."""
    if number != 1:
        noun = _IRREGULAR_PLURALS.get(noun, f"{noun}s")
    return f"{number:,} {noun}"


def listed(names: Iterable[str], limit: int = 5) -> str:
    """Names joined by commas. Those past `limit` are only counted: `a, b, c and 4 more`."""
    names = list(names)
    if len(names) <= limit + 1:  # "and 1 more" is no shorter than the name
        return ", ".join(names)
    return f"{', '.join(names[:limit])} and {len(names) - limit:,} more"
