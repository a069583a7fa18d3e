"""What the names of layers say about the blocks that they belong to."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

_SEPARATORS = "_/-. "
_NUMBERED_WORD = re.compile(r"(?<![^_.\- ])(?!v\d+[_.\- ])[^_.\- \d]*\d[^_.\- ]*")  # not a version, as in v2_
_FIRST_WORD = re.compile(r"[^_.\- ]*")
_MAX_STEM_LENGTH = 200


@lru_cache(maxsize=2**15)
def stem(name: str) -> str:
    """The start of a name that tells its unit: `fire2` of `fire2/squeeze`, and `conv4` of `conv4_3`."""
    if "/" in name:
        return name.rpartition("/")[0] if name.count("/") == 1 else _numbered_folders(name)
    word = _NUMBERED_WORD.search(name, 0, _MAX_STEM_LENGTH) or _FIRST_WORD.match(name)
    return name[: word.end()] if word else name


def _numbered_folders(name: str) -> str:
    """A path up to its first part that has a number."""
    parts = name.split("/")[:-1]
    last = next((place for place, part in enumerate(parts) if any(map(str.isdigit, part))), 0)
    return "/".join(parts[: last + 1])


def shared_name(names: Sequence[str]) -> str:
    """What at least half of the names start with; empty if there is no such thing."""
    usual, count = Counter(map(stem, names)).most_common(1)[0]
    if count < 2 or 2 * count < len(names):
        return ""
    sharing = [name for name in names if stem(name) == usual]
    prefix = _common_start(sharing)
    if not all(name[len(prefix) : len(prefix) + 1] in _SEPARATORS for name in sharing):
        prefix = prefix[: max(map(prefix.rfind, _SEPARATORS)) + 1]
    prefix = prefix.rstrip(_SEPARATORS)
    return max(prefix, usual, key=len)


def span_name(first: str, last: str) -> str:
    """The name of a stretch from one unit to another, without repeating what they share: `conv6–11`."""
    if first == last:
        return first
    shared = _common_start([first, last])
    word_start = max(map(shared.rfind, _SEPARATORS)) + 1
    number = re.search(r"\d", first[word_start : len(shared) + 1])
    cut = word_start + number.start() if number else word_start
    if not (cut and last[cut : cut + 1].isalnum()):
        return f"{first} … {last}"
    start, _, ending = first.rpartition("_")
    if len(start) > cut and ending.isalpha() and last.endswith(f"_{ending}"):
        first = start
    return f"{first}–{last[cut:]}"


def _common_start(names: Sequence[str]) -> str:
    pairs = zip(min(names), max(names), strict=False)
    return "".join(letter for letter, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
