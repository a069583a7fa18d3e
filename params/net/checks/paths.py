"""Checks of the paths in a file: backslashes that are read as escapes, and a solver's nets."""

import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from params.net.checks.problems import Problem, place
from params.net.checks.registry import text_check, warning
from params.net.parsed_net import ParsedNet
from params.problem_codes import declare_codes
from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message
from params.schema.findings import Finding, Fix, Severity
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral, read_string, spell_string
from params.syntax.tree import Entry
from params.wording import listed

declare_codes("Fields and values", {"path-escape": "A backslash in a Windows path is read as an escape."})
declare_codes("Solvers", {"missing-net": "The file of a solver's net is not there."})

_ESCAPE = re.compile(r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_BACKSLASH = re.compile(r"""\\\\|\\(?!["'])""")  # written once or twice, but not the one of a quote
_DRIVE = re.compile(r"\b[A-Za-z]:\\(?![\\\"'])")
_UNREADABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


@text_check
def backslashes_in_paths(net: ParsedNet) -> Iterator[Finding]:
    if net.schema.dialect is Dialect.MYCAFFE:  # it has no escapes
        return
    document = net.document
    offset = document.text.find("\\")
    while offset >= 0:
        item = document.item_at(offset)
        if entry := document.items[item].entry:
            for field, string in _strings(net.schema.roots[net.kind], entry):
                yield from _misread_path(field, string, document.starts[item])
        offset = document.text.find("\\", document.starts[item + 1])


def _strings(message: Message, entry: Entry) -> Iterator[tuple[Field, Entry]]:
    """The values within an entry that have a backslash, with their fields."""
    if (field := message.by_key.get(entry.key)) is None:
        return
    for value in entry.values():
        if field.kind is Kind.MESSAGE:
            for child in value.children:
                yield from _strings(field.message, child)
        elif value.literal and "\\" in value.literal:
            yield field, value


def _misread_path(field: Field, entry: Entry, base: int) -> Iterator[Finding]:
    literal = entry.literal or ""
    has_drive = bool(_DRIVE.search(literal))
    if not (field.is_path or has_drive):
        return
    try:
        value = read_string(literal)
    except BadLiteral:
        return  # that is an error already
    escapes = [each for each in _ESCAPE.findall(literal) if each[1] not in "\\\"'"]
    damaged = bool(_UNREADABLE.search(value))
    # Protobuf itself writes the bytes of other alphabets as escapes.
    if not (damaged or has_drive):
        escapes = [each for each in escapes if read_string(f'"{each}"').isascii()]
    if not escapes:
        return
    escapes = list(dict.fromkeys(escapes))
    kind = "control characters" if damaged else "other characters"
    message = f"In this path, Caffe turns {listed(escapes)} into {kind}, so it will not find the file."
    start, end = base + entry.value_start, base + entry.end
    doubled = TextEdit(start, end, _BACKSLASH.sub(r"\\\\", literal))
    slashes = TextEdit(start, end, _BACKSLASH.sub("/", literal))
    fixes = [Fix("Write / for each backslash", edits=(slashes,))]
    if field.is_path:  # other text is parsed again by whatever reads it, perhaps with escapes of its own
        fixes.insert(0, Fix("Write each backslash twice", has_drive and damaged, (doubled,)))
    yield Finding(Severity.WARNING, "path-escape", message, (), (base + entry.start, end), tuple(fixes))


def missing_nets(contents: ParsedNet, path: Path) -> list[Problem]:
    """Warn of the nets that a solver saved at `path` names, but that Caffe would not find.

    Caffe resolves a path from where it is started. That is taken to be the solver's folder or one above it.
    """
    solver = contents.top_level
    if not isinstance(solver, SolverParameter):
        return []
    folders = path.resolve().parents
    nets = {"net": solver.net, "train_net": solver.train_net}
    nets |= {f"test_net[{slot}]": name for slot, name in enumerate(solver.test_net)}
    problems = []
    for key, name in nets.items():
        if not name or _UNREADABLE.search(name):
            continue
        written = PureWindowsPath(name)
        if any(_is_file(folder / form) for folder in folders for form in (name, written.as_posix())):
            continue
        where = "" if written.root else " in the solver's folder or any above it"
        message = f"There is no {name}{where}, so Caffe will stop as it starts."
        fixes = []
        if _is_file(folders[0] / written.name):
            message += f" {written.name} lies beside the solver."
            fixes.append(Fix("Use the net beside the solver", changes=((key, spell_string(written.name)),)))
        problems.append(place(contents, None, warning("missing-net", message, key, *fixes)))
    return problems


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # the name is too long, or a folder cannot be read
        return False
