"""Explaining a key that its block does not have: a typo, a wrong block, or another dialect's key."""

from collections.abc import Sequence
from functools import lru_cache

from params.schema.dialect import Dialect
from params.schema.dialect_hints import (
    OWN_FORK_HINT,
    ROUNDING_SPELLINGS,
    describe_dialects,
    switch_dialect_fixes,
)
from params.schema.fields import Field, Kind, Message, message_of
from params.schema.findings import Finding, Fix, Severity
from params.schema.forks import HARMLESS_KEYS, KEYS_THAT_CHANGE_AXES, KEYS_THAT_CHANGE_PLANES, fork_of_key
from params.schema.read_errors import MAX_SIBLINGS, bad_literal, key_span, path_to, removal_fix
from params.schema.spelling import Guess, guess_typo
from params.schema.values import read_value
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral, shown
from params.syntax.paths import FieldPath
from params.syntax.tree import Entry

_TOP_LEVELS = {"NetParameter": "a net", "SolverParameter": "a solver", "LabelMap": "a label map"}
_OLD_RATES = {"blobs_lr": "lr_mult", "weight_decay": "decay_mult"}


def _rename_fix(entry: Entry, key: str, certain: bool) -> Fix:
    return Fix(f"Change to {key}", certain, (TextEdit(*key_span(entry), key),))


def unknown_key(
    message: Message, entry: Entry, siblings: Sequence[Entry], path: FieldPath
) -> tuple[Finding | None, Field | None]:
    """The finding for an unknown key and, if it is certainly a typo, the field to read it as."""
    key, mycaffe = entry.key, message.dialect is Dialect.MYCAFFE
    if entry.literal == "":
        return None, None  # the parser has reported it
    if real := message.by_miswritten_key.get(key):
        if _is_default(real, entry):
            return None, None
        return _miswritten_key(real, entry, path), None
    siblings = siblings[:MAX_SIBLINGS]
    owners, meant = _lookalikes(message, key)
    fixes, substitute, right_block = _translation_fixes(message, entry, siblings), None, None
    fork = None if mycaffe else _fork_of(message, entry)
    if fork:
        hint, fixes = f"; it belongs to {fork}.", ()
    elif message.name == "LayerParameter" and key in _OLD_RATES:
        hint = (
            "; it is from the old layers format. "
            f"Write param {{ {_OLD_RATES[key]}: … }} for each learned blob."
        )
    elif owners:
        hint = f"; it belongs to {describe_dialects(owners)}."
    elif right_block := _block_with_key(message, entry, siblings):
        hint = f"; it belongs in {right_block}."
        moved = (path_to(path, entry), None), ((*path, (right_block, None), (key, None)), entry.literal)
        alone = sum(sibling.key == key for sibling in siblings) == 1
        if alone:
            certain = _can_hold(message.by_key[right_block].message.by_key[key], entry)
            fixes += (Fix(f"Move it into {right_block}", certain, changes=moved),)
    elif meant:
        hint, target = f". Did you mean {meant.word}?", message.by_key[meant.word]
        free = target.repeated or all(sibling.key != meant.word for sibling in siblings)
        certain = meant.certain and free and _can_hold(target, entry)
        fixes += (_rename_fix(entry, meant.word, certain),)
        substitute = target if certain and not mycaffe else None
    else:
        hint = f". {OWN_FORK_HINT}" if key.endswith("_param") and not mycaffe else "."
    # A key that no known fork has leaves the shapes alone, unless it may be about a window.
    about_window = "kernel_h" in message.by_key and not (owners or fork)
    damaging = not mycaffe and substitute is None and bool(fixes or about_window or right_block)
    place = path[-1][0] if path else _TOP_LEVELS.get(message.name, "a layer")
    if mycaffe:
        severity, code, text = Severity.WARNING, "ignored-key", f"MyCaffe silently ignores {shown(key)} in"
    else:
        severity, code, text = Severity.ERROR, "unknown-field", f"{shown(key)} is not a field of"
    fixes += switch_dialect_fixes(owners)
    if not (fork and key in KEYS_THAT_CHANGE_AXES | KEYS_THAT_CHANGE_PLANES):  # or it would be another net
        fixes += (removal_fix(path, entry),)
    where = path_to(path, entry), key_span(entry)
    harmless = fork is not None and key in HARMLESS_KEYS
    finding = Finding(severity, code, f"{text} {place}{hint}", *where, fixes, damaging, owners, harmless)
    return finding, substitute


def _fork_of(message: Message, entry: Entry) -> str | None:
    # Intel's engine of a layer is text. A bare choice there has strayed from the layer's own block.
    if (message.name, entry.key) == ("LayerParameter", "engine") and (entry.literal or "").isalnum():
        return None
    return fork_of_key(message.name, entry.key)


def _can_hold(field: Field, entry: Entry) -> bool:
    """Whether the field takes the entry's values, as they are or after a certain fix."""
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


def _miswritten_key(real: Field, entry: Entry, path: FieldPath) -> Finding:
    text = f"MyCaffe writes {entry.key} but reads only {real.key}, so this value has no effect."
    fix = _rename_fix(entry, real.key, False)
    return Finding(Severity.WARNING, "ignored-key", text, path_to(path, entry), key_span(entry), (fix,))


@lru_cache(maxsize=256)
def _keys(message: Message) -> tuple[str, ...]:
    return tuple(field.key for field in message.fields if not field.ignored)


@lru_cache(maxsize=4096)
def _lookalikes(message: Message, key: str) -> tuple[Dialect, Guess | None]:
    """The other dialects that know a key, and the key of this one that it resembles."""
    owners = Dialect(0)
    for other in Dialect:
        theirs = message_of(message.cls, other)
        field = theirs.by_key.get(key) or theirs.by_miswritten_key.get(key)
        if field and not field.ignored and other is not message.dialect:
            owners |= other
    return owners, guess_typo(key, _keys(message))


def _is_default(field: Field, entry: Entry) -> bool:
    try:
        return bool(read_value(field, entry.literal or "") == field.default)
    except BadLiteral:
        return False


def _translation_fixes(message: Message, entry: Entry, siblings: Sequence[Entry]) -> tuple[Fix, ...]:
    """A fix that rewrites another dialect's key as this dialect's key for the same setting."""
    own = next((key for key in ROUNDING_SPELLINGS if key in message.by_key), None)
    if (
        entry.key in ROUNDING_SPELLINGS
        and own
        and entry.literal
        and all(sibling.key != own for sibling in siblings)
    ):
        rounds_down = entry.literal.lower() in (ROUNDING_SPELLINGS[entry.key][0].lower(), "f")
        rounds_down |= (entry.key, entry.literal) in (("ceil_mode", "0"), ("round_mode", "1"))
        down, up = ROUNDING_SPELLINGS[own]
        written = f"{own}: {down if rounds_down else up}"
        return (Fix(f"Change to {written}", True, (TextEdit(entry.start, entry.end, written),)),)
    for other in Dialect:
        foreign = message_of(message.cls, other).by_key.get(entry.key)
        if foreign and (field := message.by_attribute.get(foreign.attribute or "")):
            # A fork may have one of MyCaffe's keys, and mean something else by it.
            return (_rename_fix(entry, field.key, other is not Dialect.MYCAFFE),)
    return ()


def _block_with_key(message: Message, entry: Entry, siblings: Sequence[Entry]) -> str | None:
    """The one block, present or named after the layer's type, that has this key."""
    if not entry.literal:
        return None
    keys = [sibling.key for sibling in siblings if sibling.is_block]
    written = next((sibling.literal for sibling in siblings if sibling.key == "type"), None)
    if written and (own := _lookalikes(message, written.strip("\"'") + "_param")[1]) and own.certain:
        keys.append(own.word)
    fields = {message.by_key[key] for key in keys if key in message.by_key}
    candidates = [
        f.key for f in fields if f.kind is Kind.MESSAGE and not f.repeated and entry.key in f.message.by_key
    ]
    blocks = [sibling for sibling in siblings if sibling.key in candidates]
    taken = not all(block.is_block for block in blocks) or any(
        child.key == entry.key for block in blocks for child in block.children[:MAX_SIBLINGS]
    )
    return candidates[0] if len(candidates) == 1 and not taken else None
