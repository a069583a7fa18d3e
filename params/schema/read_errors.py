"""The findings, with their fixes, for broken syntax and for values that a field cannot take."""

import re
from collections.abc import Iterator, Sequence

from params.schema.dialect import Dialect
from params.schema.dialect_hints import describe_dialects, switch_dialect_fixes
from params.schema.fields import Field, Kind
from params.schema.findings import Finding, Fix, Severity
from params.schema.forks import FORK_OF_CHOICE, FORK_THAT_REPEATS
from params.schema.values import UnknownChoice, spell_value
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral, shown
from params.syntax.paths import FieldPath
from params.syntax.tree import Entry, SyntaxProblem

_THOUSANDS = r"-?[1-9][0-9]{0,2},[0-9]{3}"
_PLACEHOLDER = r"\$\{.*\}|\{\{.*\}\}|\$\w+|%\(\w+\)[a-z]|%[dfs]|([@%])\w+\1|__\w+__"
_HARMLESS_TO_MYCAFFE = ("byte-order-mark", "comment-cr")
_BLANK_REPAIRS = {"": "Remove it", "\r\n": "End the line with CRLF"}
_TYPE_DEPENDENT_CODES = ("bad-value", "unknown-choice", "unquoted-text")  # valid for another type
MAX_FINDINGS = 500  # in one layer, or outside layers
MAX_SIBLINGS = 200  # looking further for each of thousands of faults would take minutes


def syntax_findings(syntax_problems: Sequence[SyntaxProblem], dialect: Dialect) -> Iterator[Finding]:
    for problem in syntax_problems:
        if dialect is Dialect.MYCAFFE and problem.code in _HARMLESS_TO_MYCAFFE:
            continue
        span, fixes = (problem.start, problem.end), _repairs(problem)
        yield Finding(Severity.ERROR, problem.code, problem.message, (), span, fixes, problem.damaging)
        if problem.damaging:
            return  # later problems may be only its consequences


def _repairs(problem: SyntaxProblem) -> tuple[Fix, ...]:
    if problem.repair is None:
        return ()
    visible = problem.repair.strip()
    if problem.code == "missing-colon":
        title = "Insert ':'"
    elif not visible:
        title = _BLANK_REPAIRS.get(problem.repair, "Use plain spaces")
    elif problem.start == problem.end:
        title = f"Insert {visible[0]!r}"
    else:
        title = f"Change to {visible[0]!r}"
    certain = problem.code not in ("missing-brace", "stray-brace")
    edit = TextEdit(problem.start, problem.end, problem.repair)
    return (Fix(title, certain, (edit,), fixes_syntax=True),)


def key_span(entry: Entry) -> tuple[int, int]:
    return entry.start, entry.start + len(entry.key)


def path_to(path: FieldPath, entry: Entry) -> FieldPath:
    return (*path, (entry.key, None))


def removal_fix(path: FieldPath, entry: Entry) -> Fix:
    return Fix(f"Remove {shown(entry.key)}", changes=((path_to(path, entry), None),))


def too_many_findings(entry: Entry) -> Finding:
    text = f"Stopped after {MAX_FINDINGS} problems: the remaining keys were not read."
    return Finding(Severity.ERROR, "too-many-faults", text, (), key_span(entry), damaging=True)


def ignored_key(entry: Entry, path: FieldPath) -> Finding:
    text = f"MyCaffe silently ignores {entry.key} here."
    return Finding(
        Severity.WARNING,
        "ignored-key",
        text,
        path_to(path, entry),
        key_span(entry),
        (removal_fix(path, entry),),
    )


def dropped_value(entry: Entry, path: FieldPath) -> Finding:
    text = f"{entry.key} has no effect: MyCaffe reads it, but loses it in copying the block for the layer."
    fixes = (removal_fix(path, entry),)
    return Finding(Severity.WARNING, "dropped-value", text, path_to(path, entry), key_span(entry), fixes)


def given_twice(field: Field, entry: Entry, siblings: Sequence[Entry], path: FieldPath) -> Finding:
    mycaffe = field.dialect is Dialect.MYCAFFE
    same = [sibling for sibling in siblings[:MAX_SIBLINGS] if sibling.key == entry.key]
    here: FieldPath = (*path, (entry.key, next((i for i, s in enumerate(same) if s is entry), 1)))
    equal = any(s is entry for s in same) and bool(entry.literal) and same[0].literal == entry.literal
    span, fixes = key_span(entry), (Fix("Remove the duplicate", equal, changes=((here, None),)),)
    if mycaffe:
        text = f"{entry.key} is given more than once; MyCaffe takes the first."
        return Finding(Severity.WARNING, "given-twice", text, here, span, fixes)
    if fork := FORK_THAT_REPEATS.get(entry.key):
        text = f"{entry.key} holds one value only; a further {entry.key} belongs to {fork}."
        return Finding(Severity.ERROR, "unknown-field", text, here, span, fixes, damaging=not equal)
    text = f"{entry.key} is given more than once, but holds one value only."
    return Finding(Severity.ERROR, "given-twice", text, here, span, fixes, damaging=not equal)


def missing_field(field: Field, path: FieldPath) -> Finding:
    here: FieldPath = (*path, (field.key, None))
    fixes: tuple[Fix, ...] = ()
    if field.default:
        change = here, spell_value(field, field.default)
        fixes = (Fix(f"Add {field.key}: {field.default}", changes=(change,)),)
    block = path[-1][0] if path else "A layer"
    text = f"{block} must give {field.key}."
    return Finding(Severity.ERROR, "missing-field", text, here, fixes=fixes, damaging=True)


def list_for_single(entry: Entry, path: FieldPath) -> Finding:
    text = f"{entry.key} holds one value, not a list."
    return Finding(
        Severity.ERROR, "bad-value", text, path_to(path, entry), (entry.value_start, entry.end), damaging=True
    )


def block_for_scalar(field: Field, entry: Entry, path: FieldPath) -> Finding:
    expected = field.kind.value if field.kind in (Kind.STRING, Kind.BOOL) else f"a {field.kind.value}"
    text = f"{entry.key} takes {expected}, not a block."
    return Finding(
        Severity.ERROR, "bad-value", text, path, (entry.start, entry.value_start + 1), damaging=True
    )


def out_of_range(error: str, entry: Entry, path: FieldPath) -> Finding:
    return Finding(Severity.WARNING, "unusual-value", f"{error}.", path, (entry.value_start, entry.end))


def bad_literal(field: Field, entry: Entry, bad: BadLiteral, path: FieldPath) -> tuple[Finding, str | None]:
    """The finding for a literal that cannot be read, and a literal to use in its place, if any."""
    span = entry.value_start, entry.end
    if re.fullmatch(_PLACEHOLDER, entry.literal or ""):
        text = f"{shown(entry.literal or '')} is an unfilled placeholder of a template. Put its value here."
        return Finding(Severity.ERROR, "placeholder", text, path, span, damaging=True), None
    certain = bad.repair is not None and (bad.code != "bad-escape" or field.is_path)
    owners = Dialect(0)  # the other dialects that would read it
    if isinstance(bad, UnknownChoice):
        owners = bad.known_to & ~field.dialect
        certain = bad.certain and not owners
    elif bad.code == "decimal-comma":
        certain = not re.fullmatch(_THOUSANDS, entry.literal or "")
    elif bad.code == "unquoted-text" and field.attribute == "type" and len(path) == 1 and field.options:
        owners = Dialect.MYCAFFE  # MyCaffe writes a solver's type without quotes
    text, fixes = f"{entry.key}: {bad}.", switch_dialect_fixes(owners)
    fork = FORK_OF_CHOICE.get(entry.literal or "") if isinstance(bad, UnknownChoice) else None
    if field.dialect is Dialect.MYCAFFE:
        fork = None
    if fork:
        text, certain = f"{text} It belongs to {fork}.", False
    elif bad.repair is not None:
        edits, fixes_syntax = (TextEdit(*span, bad.repair),), bad.code not in _TYPE_DEPENDENT_CODES
        fixes = Fix(f"Change to {shown(bad.repair)}", certain, edits, fixes_syntax=fixes_syntax), *fixes
    if owners:
        text += f" It is valid in {describe_dialects(owners)}."
    if bad.tolerated:
        finding = Finding(Severity.WARNING, bad.code, text, path, span, fixes, evidence_for=owners)
        return finding, field.fallback or bad.repair
    harmless = bad.code == "unknown-choice" and entry.key == "engine" and not certain
    damaging = not (certain or harmless)
    finding = Finding(Severity.ERROR, bad.code, text, path, span, fixes, damaging, owners, harmless)
    return finding, bad.repair if certain else None
