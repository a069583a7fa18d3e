"""Parsing long runs of plain numbers, such as weights that are written into a net, all at once.

The entries are those that the parser would make one by one, but no Python code runs for each.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from operator import add, sub

from params.syntax.tree import Entry

RUN_CHECK_INTERVAL = 256  # the parser looks for a run each time that a block has this many more entries
_NUMBER = r"-?[0-9.][0-9.eE+-]*+"


def keyed_numbers(text: str, position: int, base: int, key: str) -> Sequence[Entry]:
    """The entries of the form `key: number` that follow `position`. Their offsets count from `base`."""
    label = f"{key}: "
    run = _matched(rf"(?:[ \t\r\n]++{re.escape(label)}{_NUMBER}(?=[ \t\r\n]))*+", text, position)
    return _keyed_entries(run, position - base, key)


@lru_cache(maxsize=2)  # most edits of a layer leave its numbers as they were, and many in the same place
def _keyed_entries(run: str, offset: int, key: str) -> Sequence[Entry]:
    label = f"{key}: "
    gap, *pieces = run.split(label)
    literals = list(map(str.rstrip, pieces))
    strides = map(add, map(len, pieces), repeat(len(label)))
    value_starts = list(accumulate(strides, initial=offset + len(gap) + len(label)))
    starts = map(sub, value_starts, repeat(len(label)))
    ends = map(add, value_starts, map(len, literals))
    return list(map(Entry, repeat(key), starts, value_starts, ends, literals))


def listed_numbers(text: str, position: int, base: int, key: str) -> list[Entry]:
    """The elements of a list that follow `position`, as far as a comma stands on both sides of each."""
    pieces = _matched(rf"(?:,[ \t\r\n]*+{_NUMBER}(?=,))*+", text, position).split(",")[1:]
    literals = list(map(str.lstrip, pieces))
    ends = list(accumulate(map(add, map(len, pieces), repeat(1)), initial=position - base))[1:]
    starts = list(map(sub, ends, map(len, literals)))
    return list(map(Entry, repeat(key), starts, starts, ends, literals))


def _matched(pattern: str, text: str, position: int) -> str:
    match = re.compile(pattern).match(text, position)
    return match[0] if match else ""
