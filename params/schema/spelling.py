"""Suggestions for misspelt words: "Did you mean ...?"."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from msgspec import Struct

_LONGEST_WORD = 80
_SHORTEST_CERTAIN_NAME = 5


class Guess(Struct, frozen=True):
    """The word that was probably meant. If `certain`, it is safe to substitute without asking."""

    word: str
    certain: bool


def folded(word: str) -> str:
    """A word in lower case, without spaces, underscores or hyphens."""
    return re.sub(r"[\s_-]", "", word).lower()


def guess(word: str, candidates: Iterable[str], *, coined: bool = False) -> Guess | None:
    """The candidate closest to `word`, or None if none is close.

    Set `coined` for names that people make up, such as those of blobs. There, a different first or last
    letter often means a different thing, so fewer guesses are certain.
    """
    if len(word) > _LONGEST_WORD:
        return None
    plain, by_fold = folded(word), _group_by_folded(tuple(candidates))
    if plain in by_fold:
        return Guess(by_fold[plain][0], len(by_fold[plain]) == 1)
    # Only candidates with the same first or last letter are compared, for speed.
    first, last = plain[:1], plain[-1:]
    alike = [fold for fold in by_fold if fold[:1] == first or fold[-1:] == last]
    if near := [fold for fold in alike if _one_typo_apart(plain, fold)]:
        if not coined:  # strides is as near to stride_h as to stride, but a typo only for the latter
            near = [fold for fold in near if not _may_be_intended(word, by_fold[fold][0], coined)] or near
        meant, alone = by_fold[near[0]][0], len(near) == len(by_fold[near[0]]) == 1
        return Guess(meant, alone and not _may_be_intended(word, meant, coined))
    if extended := [fold for fold in alike if _extends(plain, fold) or _extends(fold, plain)]:
        return Guess(by_fold[min(extended, key=lambda fold: abs(len(fold) - len(plain)))][0], False)
    stems = {fold.removesuffix("param"): fold for fold in alike}  # so many keys end alike
    stem = plain.removesuffix("param")
    close = get_close_matches(stem, stems, 1, 0.75) or sorted(
        (s for s in stems if _extends(s, stem)), key=len
    )
    return Guess(by_fold[stems[close[0]]][0], False) if close else None


def guess_typo(word: str, candidates: Iterable[str], *, coined: bool = False) -> Guess | None:
    """Like `guess`, but only for a typo or an abbreviation: a merely similar word may be a fork's name."""
    meant = guess(word, candidates, coined=coined)
    if meant is None:
        return None
    written, wanted = (folded(name).removesuffix("param") for name in (word, meant.word))
    if len(written) < _SHORTEST_CERTAIN_NAME and coined and sorted(written) != sorted(wanted):
        meant = Guess(meant.word, False)  # as Tan is not surely TanH
    return (
        meant if meant.certain or abs(len(written) - len(wanted)) < 2 or _extends(wanted, written) else None
    )


@lru_cache(maxsize=64)
def _group_by_folded(candidates: tuple[str, ...]) -> dict[str, list[str]]:
    by_fold: dict[str, list[str]] = {}
    for candidate in dict.fromkeys(candidates):
        if len(candidate) <= _LONGEST_WORD:
            by_fold.setdefault(folded(candidate), []).append(candidate)
    return by_fold


def _may_be_intended(word: str, meant: str, coined: bool) -> bool:
    """Whether `word` may be a name in its own right: conv3 and conv2, HSwish and Swish."""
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


def _one_typo_apart(first: str, second: str) -> bool:
    """One letter added, dropped or changed, or two swapped."""
    if abs(len(first) - len(second)) > 1:
        return False
    at = next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b),
        min(len(first), len(second)),
    )
    first, second = first[at:], second[at:]
    return first[1:] in (second, second[1:]) or first == second[1:] or first == second[1::-1] + second[2:]
