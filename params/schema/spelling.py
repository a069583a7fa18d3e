"""Guessing what a misspelt word was meant to be."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from msgspec import Struct

_LONGEST_WORD = 80
_SHORTEST_SURE_NAME = 5


class Guess(Struct, frozen=True):
    word: str
    certain: bool


def folded(word: str) -> str:
    """A word without the differences that a slip of case or punctuation makes."""
    return re.sub(r"[\s_-]", "", word).lower()


def guess(word: str, candidates: Iterable[str], *, coined: bool = False) -> Guess | None:
    """`coined` is for names that people make up, where a word's first or last letter can tell two apart."""
    if len(word) > _LONGEST_WORD:
        return None
    plain, by_fold = folded(word), _by_fold(tuple(candidates))
    if plain in by_fold:
        return Guess(by_fold[plain][0], len(by_fold[plain]) == 1)
    # Sparing the others keeps thousands of faults quick.
    first, last = plain[:1], plain[-1:]
    alike = [fold for fold in by_fold if fold[:1] == first or fold[-1:] == last]
    if near := [fold for fold in alike if _one_slip_apart(plain, fold)]:
        if not coined:  # strides is as near to stride_h as to stride, but a slip only for the latter
            near = [fold for fold in near if not _may_name_another(word, by_fold[fold][0], coined)] or near
        meant, alone = by_fold[near[0]][0], len(near) == len(by_fold[near[0]]) == 1
        return Guess(meant, alone and not _may_name_another(word, meant, coined))
    if extended := [fold for fold in alike if _extends(plain, fold) or _extends(fold, plain)]:
        return Guess(by_fold[min(extended, key=lambda fold: abs(len(fold) - len(plain)))][0], False)
    stems = {fold.removesuffix("param"): fold for fold in alike}  # so many keys end alike
    stem = plain.removesuffix("param")
    close = get_close_matches(stem, stems, 1, 0.75) or sorted(
        (s for s in stems if _extends(s, stem)), key=len
    )
    return Guess(by_fold[stems[close[0]]][0], False) if close else None


def guess_slip(word: str, candidates: Iterable[str], *, coined: bool = False) -> Guess | None:
    """A guess only for a misspelt or shortened word. One that is merely alike may be a fork's own name."""
    meant = guess(word, candidates, coined=coined)
    if meant is None:
        return None
    written, wanted = (folded(name).removesuffix("param") for name in (word, meant.word))
    if len(written) < _SHORTEST_SURE_NAME and coined and sorted(written) != sorted(wanted):
        meant = Guess(meant.word, False)  # as Tan is not surely TanH
    return (
        meant if meant.certain or abs(len(written) - len(wanted)) < 2 or _extends(wanted, written) else None
    )


@lru_cache(maxsize=64)
def _by_fold(candidates: tuple[str, ...]) -> dict[str, list[str]]:
    by_fold: dict[str, list[str]] = {}
    for candidate in dict.fromkeys(candidates):
        if len(candidate) <= _LONGEST_WORD:
            by_fold.setdefault(folded(candidate), []).append(candidate)
    return by_fold


def _may_name_another(word: str, meant: str, coined: bool) -> bool:
    """As conv3 does beside conv2, dilation_h beside dilation, and HSwish beside Swish."""
    ours, theirs = (Counter(re.findall(r"\d+|[^\W\d_]+", name.lower())) for name in (word, meant))
    written, wanted = list(ours - theirs), list(theirs - ours)
    if any(part.isdigit() or len(part) == 1 for part in written + wanted) or len(word) < 3:
        return True
    if not coined:
        return False
    if len(written) != 1 or len(wanted) != 1 or len(wanted[0]) < 3:
        return True
    one, other = written[0], wanted[0]
    dropped_or_swapped = len(one) < len(other) or sorted(one) == sorted(other)
    return not dropped_or_swapped and (one[0], one[-1]) != (other[0], other[-1])


def _extends(word: str, stem: str) -> bool:
    return len(stem) > 2 and word.startswith(stem)


def _one_slip_apart(first: str, second: str) -> bool:
    """One letter added, dropped or changed, or two swapped."""
    if abs(len(first) - len(second)) > 1:
        return False
    at = next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )
    first, second = first[at:], second[at:]
    return first[1:] in (second, second[1:]) or first == second[1:] or first == second[1::-1] + second[2:]
