"""Reading long runs of plain numbers, such as weights that are written into a net, all at once."""

import re
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter

from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind
from params.syntax.tree import Entry

MIN_RUN_LENGTH = 256
_PIECE_LENGTH = 4096  # numbers; an edit leaves most pieces as they were, and they are not read again
_DECIMALS = r"(?:-?(?:(?:0|[1-9][0-9]*+)(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?\n)*+"


def plain_numbers(field: Field, entries: Sequence[Entry]) -> list[float] | None:
    """The values of many entries of one field. None unless all are decimals that need no further check."""
    if len(entries) < MIN_RUN_LENGTH or not _takes_any_numbers(field):
        return None
    literals = list(map(attrgetter("literal"), entries))
    if not all(literals):
        return None
    numbers: list[float] = []
    for start in range(0, len(literals), _PIECE_LENGTH):
        if (piece := _decimals("\n".join(literals[start : start + _PIECE_LENGTH]))) is None:
            return None
        numbers += piece
    return numbers


def _takes_any_numbers(field: Field) -> bool:
    has_checks = field.form or field.ignored or field.dropped or field.minimum is not None
    return (
        field.kind is Kind.FLOAT
        and field.repeated
        and field.dialect is not Dialect.MYCAFFE
        and not has_checks
    )


@lru_cache(maxsize=256)
def _decimals(lines: str) -> tuple[float, ...] | None:
    return tuple(map(float, lines.split())) if re.fullmatch(_DECIMALS, lines + "\n") else None
