"""The findings, with their fixes, for text that does not fit the declarations."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message, message_of
from params.schema.findings import Finding, Fix, Severity
from params.schema.forks import FORK_OF_CHOICE, fork_of_key
from params.schema.spelling import Guess, guess_slip
from params.schema.values import UnknownChoice, read_value, spell_value
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral, shown
from params.syntax.paths import FieldPath
from params.syntax.tree import Entry, SyntaxProblem

_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")
_NONE = Dialect(0)
_HARMLESS_TO_MYCAFFE = ("byte-order-mark", "comment-cr")
_BLANK_REPAIRS = {"": "Remove it", "\r\n": "End the line with CRLF"}
_TOP_LEVELS = {"NetParameter": "a net", "SolverParameter": "a solver", "LabelMap": "a label map"}
_OLD_RATES = {"blobs_lr": "lr_mult", "weight_decay": "decay_mult"}
_FIELD_TYPE_FAULTS = ("bad-value", "unknown-choice", "unquoted-text")  # right for a field of another type
MOST_FINDINGS = 500  # in one layer, or outside layers
_MOST_SIBLINGS = 200  # looking further for each of thousands of faults would take minutes
OWN_FORK_HINT = "If it comes from a fork, load that fork's caffe.proto."
LOAD_PROTO_HINT = "Load your fork's caffe.proto to have it accepted."
# Each dialect's way to say that pooling rounds down, and that it rounds up.
ROUNDING_SPELLINGS = {
    "round_mode": ("FLOOR", "CEIL"),
    "ceil_mode": ("false", "true"),
    "reshape_algorithm": ("ONNX", "CAFFE"),
}


def syntax_findings(syntax_problems: Sequence[SyntaxProblem], dialect: Dialect) -> Iterator[Finding]:
    for syntax_problem in syntax_problems:
        if dialect is Dialect.MYCAFFE and syntax_problem.code in _HARMLESS_TO_MYCAFFE:
            continue
        span = syntax_problem.start, syntax_problem.end
        yield Finding(
            Severity.ERROR,
            syntax_problem.code,
            syntax_problem.message,
            (),
            span,
            _repairs(syntax_problem),
            syntax_problem.damaging,
        )
        if syntax_problem.damaging:
            return  # what follows may only be its echo


def _repairs(syntax_problem: SyntaxProblem) -> tuple[Fix, ...]:
    if syntax_problem.repair is None:
        return ()
    sign = (
        syntax_problem.repair.strip()[-1:]
        if syntax_problem.code == "missing-colon"
        else syntax_problem.repair.strip()[:1]
    )
    title = f"Write {sign!r}" if sign else _BLANK_REPAIRS.get(syntax_problem.repair, "Use plain spaces")
    certain = syntax_problem.code not in ("missing-brace", "stray-brace")
    return (
        Fix(
            title,
            certain,
            (TextEdit(syntax_problem.start, syntax_problem.end, syntax_problem.repair),),
            mends_syntax=True,
        ),
    )


def switch_to(dialects: Dialect) -> tuple[Fix, ...]:
    """A fix that changes to the plainest of these dialects."""
    return tuple(
        Fix(f"Switch to the {dialect.title} dialect", dialect=dialect) for dialect in list(dialects)[:1]
    )


def who_knows(dialects: Dialect) -> str:
    names = {Dialect.CAFFE: "Caffe", Dialect.FORKS: "forks of Caffe", Dialect.MYCAFFE: "MyCaffe"}
    return " and ".join(names[d] for d in dialects if not (d is Dialect.FORKS and Dialect.CAFFE in dialects))


def _key_span(entry: Entry) -> tuple[int, int]:
    return entry.start, entry.start + len(entry.key)


def _at(path: FieldPath, entry: Entry) -> FieldPath:
    return (*path, (entry.key, None))


def _removal(path: FieldPath, entry: Entry) -> Fix:
    return Fix(f"Remove {shown(entry.key)}", changes=((_at(path, entry), None),))


def _renaming(entry: Entry, key: str, certain: bool) -> Fix:
    return Fix(f"Write {key}", certain, (TextEdit(*_key_span(entry), key),))


def unknown_key(
    message: Message, entry: Entry, siblings: Sequence[Entry], path: FieldPath
) -> tuple[Finding | None, Field | None]:
    """The finding, and the field to carry on with where the key is surely a slip for it."""
    key, mycaffe = entry.key, message.dialect is Dialect.MYCAFFE
    if entry.literal == "":
        return None, None  # the parser has reported it
    if real := _miswritten(message).get(key):
        return None if _is_default(real, entry) else _miswritten_key(real, entry, path), None
    siblings = siblings[:_MOST_SIBLINGS]
    owners, meant = _lookalikes(message, key)
    fixes, stand_in, home = _translation(message, entry, siblings), None, None
    if not mycaffe and (fork := _fork_of(message, entry)):
        hint, fixes = f"; it belongs to {fork}.", ()
    elif message.name == "LayerParameter" and key in _OLD_RATES:
        hint = (
            "; it is from the old layers format. "
            f"Write param {{ {_OLD_RATES[key]}: … }} for each learned blob."
        )
    elif owners:
        hint = f"; it belongs to {who_knows(owners)}."
    elif home := _proper_block(message, entry, siblings):
        hint = f"; it belongs in {home}."
        moved = (_at(path, entry), None), ((*path, (home, None), (key, None)), entry.literal)
        alone = sum(sibling.key == key for sibling in siblings) == 1
        if alone:
            certain = _can_hold(message.by_key[home].message.by_key[key], entry)
            fixes += (Fix(f"Move it into {home}", certain, changes=moved),)
    elif meant:
        hint, target = f". Did you mean {meant.word}?", message.by_key[meant.word]
        free = target.repeated or all(sibling.key != meant.word for sibling in siblings)
        certain = meant.certain and free and _can_hold(target, entry)
        fixes += (_renaming(entry, meant.word, certain),)
        stand_in = target if certain and not mycaffe else None
    else:
        hint = f". {OWN_FORK_HINT}" if key.endswith("_param") and not mycaffe else "."
    # A key of some other fork is harmless to the shapes, unless it is about a window.
    about_window = "kernel_h" in message.by_key and not owners
    damaging = not mycaffe and stand_in is None and bool(fixes or about_window or home)
    place = path[-1][0] if path else _TOP_LEVELS.get(message.name, "a layer")
    if mycaffe:
        severity, code, text = Severity.WARNING, "ignored-key", f"MyCaffe silently ignores {shown(key)} in"
    else:
        severity, code, text = Severity.ERROR, "unknown-field", f"{shown(key)} is not a field of"
    fixes += (*switch_to(owners), _removal(path, entry))
    where = _at(path, entry), _key_span(entry)
    return Finding(severity, code, f"{text} {place}{hint}", *where, fixes, damaging, owners), stand_in


def _fork_of(message: Message, entry: Entry) -> str | None:
    # Intel's engine of a layer is text. A bare choice there has strayed from the layer's own block.
    if (message.name, entry.key) == ("LayerParameter", "engine") and (entry.literal or "").isalnum():
        return None
    return fork_of_key(message.name, entry.key)


def _can_hold(field: Field, entry: Entry) -> bool:
    """Whether the field takes the entry's values, as they are or once a plain slip in them is mended."""
    for value in entry.values():
        if value.is_block != (field.kind is Kind.MESSAGE):
            return False
        try:
            if value.literal:
                read_value(field, value.literal)
        except BadLiteral as bad:
            if bad_literal(field, value, bad, ())[1] is None:
                return False
    return True


@lru_cache(maxsize=256)
def _miswritten(message: Message) -> dict[str, Field]:
    return {field.miswritten: field for field in message.fields if field.miswritten}


def _miswritten_key(real: Field, entry: Entry, path: FieldPath) -> Finding:
    text = f"MyCaffe writes {entry.key} but reads only {real.key}, so this value has no effect."
    fix = _renaming(entry, real.key, False)
    return Finding(Severity.WARNING, "ignored-key", text, _at(path, entry), _key_span(entry), (fix,))


@lru_cache(maxsize=256)
def _keys(message: Message) -> tuple[str, ...]:
    return tuple(field.key for field in message.fields if not field.ignored)


@lru_cache(maxsize=4096)
def _lookalikes(message: Message, key: str) -> tuple[Dialect, Guess | None]:
    """The other dialects that know a key, and the key of this one that it resembles."""
    owners = _NONE
    for other in Dialect:
        theirs = message_of(message.cls, other)
        field = theirs.by_key.get(key) or _miswritten(theirs).get(key)
        if field and not field.ignored and other is not message.dialect:
            owners |= other
    return owners, guess_slip(key, _keys(message))


def _is_default(field: Field, entry: Entry) -> bool:
    try:
        return bool(entry.literal) and read_value(field, entry.literal or "") == field.default
    except BadLiteral:
        return False


def _translation(message: Message, entry: Entry, siblings: Sequence[Entry]) -> tuple[Fix, ...]:
    """The same setting as this dialect spells it."""
    own = next((key for key in ROUNDING_SPELLINGS if key in message.by_key), None)
    if (
        entry.key in ROUNDING_SPELLINGS
        and own
        and entry.literal
        and all(sibling.key != own for sibling in siblings)
    ):
        rounds_down = entry.literal.lower() in (ROUNDING_SPELLINGS[entry.key][0].lower(), "f")
        rounds_down |= (entry.key, entry.literal) in (("ceil_mode", "0"), ("round_mode", "1"))
        written = f"{own}: {ROUNDING_SPELLINGS[own][not rounds_down]}"
        return (Fix(f"Write {written}", True, (TextEdit(entry.start, entry.end, written),)),)
    for other in Dialect:
        foreign = message_of(message.cls, other).by_key.get(entry.key)
        if foreign and (field := message.by_attribute.get(foreign.attribute or "")):
            # A fork may have one of MyCaffe's keys, and mean something else by it.
            return (_renaming(entry, field.key, other is not Dialect.MYCAFFE),)
    return ()


def _proper_block(message: Message, entry: Entry, siblings: Sequence[Entry]) -> str | None:
    """The one block, present or named after the layer's type, that has this key."""
    if not entry.literal:
        return None
    keys = [sibling.key for sibling in siblings if sibling.is_block]
    written = next((sibling.literal for sibling in siblings if sibling.key == "type"), None)
    if written and (own := _lookalikes(message, written.strip("\"'") + "_param")[1]) and own.certain:
        keys.append(own.word)
    fields = {message.by_key[key] for key in keys if key in message.by_key}
    homes = [
        f.key for f in fields if f.kind is Kind.MESSAGE and not f.repeated and entry.key in f.message.by_key
    ]
    blocks = [sibling for sibling in siblings if sibling.key in homes]
    taken = not all(block.is_block for block in blocks) or any(
        child.key == entry.key for block in blocks for child in block.children[:_MOST_SIBLINGS]
    )
    return homes[0] if len(homes) == 1 and not taken else None


def too_many(entry: Entry) -> Finding:
    text = f"After {MOST_FINDINGS} problems, the keys from here on were not read."
    return Finding(Severity.ERROR, "too-many-faults", text, (), _key_span(entry), damaging=True)


def ignored_key(entry: Entry, path: FieldPath) -> Finding:
    text = f"MyCaffe silently ignores {entry.key} here."
    return Finding(
        Severity.WARNING, "ignored-key", text, _at(path, entry), _key_span(entry), (_removal(path, entry),)
    )


def given_twice(field: Field, entry: Entry, siblings: Sequence[Entry], path: FieldPath) -> Finding:
    mycaffe = field.dialect is Dialect.MYCAFFE
    same = [sibling for sibling in siblings[:_MOST_SIBLINGS] if sibling.key == entry.key]
    here: FieldPath = (*path, (entry.key, next((i for i, s in enumerate(same) if s is entry), 1)))
    equal = any(s is entry for s in same) and bool(entry.literal) and same[0].literal == entry.literal
    text = f"{entry.key} is given more than once" + (
        "; MyCaffe takes the first." if mycaffe else ", but holds one value only."
    )
    fix = Fix("Remove this one", equal, changes=((here, None),))
    return Finding(
        Severity.WARNING if mycaffe else Severity.ERROR,
        "given-twice",
        text,
        here,
        _key_span(entry),
        (fix,),
        not (mycaffe or equal),
    )


def missing_field(field: Field, path: FieldPath) -> Finding:
    here: FieldPath = (*path, (field.key, None))
    fixes = (
        (Fix(f"Add {field.key}: {field.default}", changes=((here, spell_value(field, field.default)),)),)
        if field.default
        else ()
    )
    return Finding(
        Severity.ERROR,
        "missing-field",
        f"{path[-1][0] if path else 'A layer'} must give {field.key}.",
        here,
        None,
        fixes,
        True,
    )


def list_for_single(field: Field, entry: Entry, path: FieldPath) -> Finding:
    text = f"{entry.key} holds one value, not a list."
    return Finding(
        Severity.ERROR, "bad-value", text, _at(path, entry), (entry.value_start, entry.end), damaging=True
    )


def block_for_scalar(field: Field, entry: Entry, path: FieldPath) -> Finding:
    text = (
        f"{entry.key} takes a {field.kind.value}, not a block."
        if field.kind is not Kind.STRING
        else f"{entry.key} takes text, not a block."
    )
    return Finding(
        Severity.ERROR, "bad-value", text, path, (entry.start, entry.value_start + 1), damaging=True
    )


def out_of_range(complaint: str, entry: Entry, path: FieldPath) -> Finding:
    return Finding(Severity.WARNING, "unusual-value", f"{complaint}.", path, (entry.value_start, entry.end))


def bad_literal(field: Field, entry: Entry, bad: BadLiteral, path: FieldPath) -> tuple[Finding, str | None]:
    """The finding, and the literal to carry on with."""
    certain, owners = bad.repair is not None and (bad.code != "bad-escape" or field.is_path), _NONE
    if isinstance(bad, UnknownChoice):
        owners = bad.known_to & ~field.dialect
        certain = bad.certain and not owners
    elif bad.code == "decimal-comma":
        certain = not _THOUSANDS.fullmatch(entry.literal or "")
    elif bad.code == "unquoted-text" and field.attribute == "type" and len(path) == 1 and field.options:
        owners = Dialect.MYCAFFE  # it writes a solver's type bare
    text, span, fixes = f"{entry.key}: {bad}.", (entry.value_start, entry.end), switch_to(owners)
    fork = FORK_OF_CHOICE.get(entry.literal or "") if isinstance(bad, UnknownChoice) else None
    if fork and field.dialect is not Dialect.MYCAFFE:
        text, certain = f"{text} It belongs to {fork}.", False
    elif bad.repair is not None:
        edits, mends_syntax = (TextEdit(*span, bad.repair),), bad.code not in _FIELD_TYPE_FAULTS
        fixes = Fix(f"Write {shown(bad.repair)}", certain, edits, mends_syntax=mends_syntax), *fixes
    if owners:
        text += f" It would be right for {who_knows(owners)}."
    if bad.tolerated:
        return Finding(
            Severity.WARNING, bad.code, text, path, span, fixes, False, owners
        ), field.fallback or bad.repair
    finding = Finding(Severity.ERROR, bad.code, text, path, span, fixes, not certain, owners)
    return finding, bad.repair if certain else None
