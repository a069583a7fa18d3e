"""A comparison in words, with like changes gathered so that it stays short."""

from collections.abc import Hashable, Iterable

from msgspec import Struct

from params.net.costs import format_bytes, format_count
from params.net.diff.comparison import Change, ChangeKind, Comparison
from params.net.shapes import format_shapes
from params.syntax.edits import common_prefix_length
from params.wording import counted, listed

_LONGEST_VALUE = 70
_LEAD_IN = 20  # characters of two long values that are shown before their first difference
_NAMES_SHOWN = 3


class ChangeGroup(Struct, frozen=True):
    """The same change in one layer or in several."""

    changes: tuple[Change, ...]

    @property
    def kind(self) -> ChangeKind:
        return self.changes[0].kind

    @property
    def what(self) -> str:
        if self.kind is ChangeKind.RENAMED and len(self.changes) > 1:
            return listed(map(describe, self.changes), _NAMES_SHOWN)
        return describe(self.changes[0])

    @property
    def where(self) -> str:
        names = [change.layer for change in self.changes if change.layer is not None]
        layers = ", ".join(names)
        if len(names) > _NAMES_SHOWN + 1:
            layers = f"{counted(len(names), 'layer')}: {names[0]}, {names[1]}, …, {names[-1]}"
        if inner := self.changes[0].inner:
            return f"{layers} in {inner.path}".lstrip()
        return layers

    def members(self) -> list["ChangeGroup"]:
        """A group of one for each change."""
        return [ChangeGroup((change,)) for change in self.changes]


def describe(change: Change) -> str:
    """What changed, without the layer's name."""
    if change.kind in (ChangeKind.ADDED, ChangeKind.REMOVED):
        return str(change.old or change.new or "layer")
    values = " → ".join(_shortened(_value_text(change.old), _value_text(change.new)))
    return f"{change.field}: {values}" if change.field else values


def _shortened(old: str, new: str) -> tuple[str, str]:
    """Long values are cut down to the part in which they first differ."""
    if (same := common_prefix_length(old, new)) > _LEAD_IN and max(len(old), len(new)) > _LONGEST_VALUE:
        old, new = (f"…{text[same - _LEAD_IN :]}" for text in (old, new))
    old, new = (
        text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…" for text in (old, new)
    )
    return old, new


def _value_text(value: object) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return f"[{', '.join(map(_value_text, value))}]" if isinstance(value, list) else str(value)


def grouped(changes: Iterable[Change]) -> list[ChangeGroup]:
    """In the order of each group's first change."""
    groups: dict[Hashable, list[Change]] = {}
    for change in changes:
        key: Hashable = change.kind, change.inner.path if change.inner else None
        if change.kind is not ChangeKind.RENAMED:
            key = key, change.field, _value_text(change.old), _value_text(change.new), change.layer is None
        groups.setdefault(key, []).append(change)
    return [ChangeGroup(tuple(group)) for group in groups.values()]


def headline(comparison: Comparison) -> str:
    """Such as `2 layers added, 1 renamed, 3 changed`."""
    parts: list[str] = []
    for kind in ChangeKind:
        layers = {_layer_key(c) for c in comparison.changes if c.kind is kind and c.layer is not None}
        if layers:
            # Only the first part says "layers".
            number = f"{len(layers):,}" if parts else counted(len(layers), "layer")
            parts.append(f"{number} {kind.value}")
    if fields := sum(change.layer is None for change in comparison.changes):
        parts.append(f"{counted(fields, 'setting')} changed")
    return ", ".join(parts) or "No differences"


def _layer_key(change: Change) -> Hashable:
    if change.inner:
        return change.inner.path, _layer_key(change.inner.change)
    return change.old_index, change.new_index


def effects(comparison: Comparison) -> list[str]:
    """What the changes do to shapes and costs, a line for each."""
    lines = []
    if reshaped := comparison.reshaped:
        ends = dict.fromkeys((reshaped[0], reshaped[-1]))
        shapes = "; ".join(_shape_change(comparison, index) for index in ends)
        lines.append(f"Shapes differ in {counted(len(reshaped), 'layer')}: {shapes}")
    if comparison.costs:
        old, new = comparison.costs
        for title, before, after, formatted, unit in (
            ("Parameters", old.parameters, new.parameters, format_count, ""),
            ("Multiply-adds", old.multiply_adds, new.multiply_adds, format_count, ""),
            ("Memory", old.memory, new.memory, format_bytes, " B"),
        ):
            if before != after:
                share = _share(before, after)
                values = f"{formatted(before)} → {formatted(after)}"
                if formatted(before) == formatted(after):  # rounding would hide the difference
                    values = f"{before:,}{unit} → {after:,}{unit}"
                lines.append(f"{title}: {values}{share}")
    return lines


def _share(before: int | None, after: int | None) -> str:
    """The growth in brackets, unless it is unknown or rounds to nothing."""
    if not before or after is None or round(growth := after / before - 1, 3) == 0:
        return ""
    return f" ({growth:+.1%})"


def _shape_change(comparison: Comparison, index: int) -> str:
    before, after = comparison.old.outcomes[comparison.pairs[index]], comparison.new.outcomes[index]
    assert before and after
    return f"{comparison.new.layers[index].name} {format_shapes(before.tops)} → {format_shapes(after.tops)}"


def report(comparison: Comparison, *, each: bool = False) -> list[str]:
    """The lines that `netwright diff` prints. `each` gives every change a line of its own."""
    if not comparison:
        return []
    groups = ChangeGroup(comparison.changes).members() if each else grouped(comparison.changes)
    lines = []
    for group in groups:
        where = f"  ({group.where})" if group.where and group.kind is not ChangeKind.RENAMED else ""
        lines.append(f"{group.kind.value:<8} {group.what}{where}")
    return [*lines, "", f"{headline(comparison)}.", *effects(comparison)]
