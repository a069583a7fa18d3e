"""The decorators that register checks. Checks of one kind run in the order of their registration."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from params.net.analysis import Analysis
from params.net.parsed_net import ParsedNet
from params.schema.fields import Declaration
from params.schema.findings import Finding, Fix, Severity
from params.schema.schema import Schema
from params.syntax.paths import FieldPath, as_path

DeclarationT = TypeVar("DeclarationT", bound=Declaration)
LayerFinding = tuple[int, Finding]  # with the index of its layer
TopLevelCheck = Callable[[DeclarationT, Schema], Iterable[Finding]]
FileCheck = Callable[[ParsedNet], Iterable[LayerFinding]]
TextCheck = Callable[[ParsedNet], Iterable[Finding]]
NetCheck = Callable[[Analysis], Iterable[LayerFinding]]

TOP_LEVEL_CHECKS: list[tuple[type[Declaration], TopLevelCheck[Any]]] = []
TEXT_CHECKS: list[TextCheck] = []
FILE_CHECKS: list[FileCheck] = []
NET_CHECKS: list[NetCheck] = []


def top_level_check(
    cls: type[DeclarationT],
) -> Callable[[TopLevelCheck[DeclarationT]], TopLevelCheck[DeclarationT]]:
    """Register a check of a solver, a label map or a net's own fields. It runs if they could all be read."""

    def register(check: TopLevelCheck[DeclarationT]) -> TopLevelCheck[DeclarationT]:
        TOP_LEVEL_CHECKS.append((cls, check))
        return check

    return register


def text_check(check: TextCheck) -> TextCheck:
    """Register a check of the whole text. Its findings have spans, which count from the start of the file.

    It runs after every edit, so it should rule out the usual file with a quick search.
    """
    TEXT_CHECKS.append(check)
    return check


def file_check(check: FileCheck) -> FileCheck:
    """Register a check of the layers of all phases, as they are written.

    It runs after every edit, so it should find its layers through `layer_index` rather than visit them all.
    """
    FILE_CHECKS.append(check)
    return check


def net_check(check: NetCheck) -> NetCheck:
    """Register a check of the wired net with its shapes.

    It runs for the chosen phase, and again for the other, where what it finds becomes a warning. It runs
    after every edit, so it should find its layers through `layer_index` rather than visit them all.
    """
    NET_CHECKS.append(check)
    return check


def error(code: str, message: str, path: FieldPath | str = (), *fixes: Fix) -> Finding:
    """The framework refuses the file. `path` leads to the field at fault, from the layer or the top level."""
    return Finding(Severity.ERROR, code, message, as_path(path), None, fixes)


def warning(code: str, message: str, path: FieldPath | str = (), *fixes: Fix) -> Finding:
    """The framework accepts the file, but it is surely a mistake."""
    return Finding(Severity.WARNING, code, message, as_path(path), None, fixes)
