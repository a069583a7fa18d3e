"""Taking one difference over from the file that a net is compared with."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from params.net.change import Rewrite
from params.net.diff.comparison import Change, ChangeKind, Comparison
from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.rewrites.adding import type_literal
from params.rewrites.arguments import find_type
from params.rewrites.connecting import delete
from params.rewrites.freezing import OLD_RATE_KEYS
from params.rewrites.layer_editor import START, LayerEditor
from params.rewrites.naming import rename_layer
from params.rewrites.upgrade import upgrade
from params.rewrites.values import set_fields
from params.syntax.edits import TextEdit, difference
from params.syntax.patch import EditError, Patch
from params.syntax.paths import as_path
from params.wording import counted

_PARAM_FIELD = re.compile(r"param\[(\d+)\]\.(\w+)")


def revert(comparison: Comparison, changes: Change | Sequence[Change]) -> Rewrite:
    """Undo changes in the comparison's new file, so that in these respects it means what the old one does.

    The changes must be of one kind. Raises EditError for one that no edit of that layer can undo.
    """
    changes = [changes] if isinstance(changes, Change) else list(changes)
    if len({change.kind for change in changes}) != 1:
        raise EditError("Choose changes of one kind: added, removed, renamed or changed.")
    if len({change.inner.path if change.inner else None for change in changes}) != 1:
        raise EditError("Choose changes of one net, or of the solver alone.")
    net, kind = comparison.new, changes[0].kind
    if inner := changes[0].inner:
        in_net = [change.inner.change for change in changes if change.inner]
        rewrite = Rewrite("", [edit.shifted(inner.start) for edit in revert(inner.comparison, in_net).edits])
    elif kind is ChangeKind.ADDED:
        rewrite = delete(net, [change.new_index for change in changes if change.new_index is not None])
    elif kind is ChangeKind.REMOVED:
        rewrite = _restore_layers(comparison, changes)
    else:
        rewrite = _change_layers(comparison, changes)
    return replace(rewrite, title=f"Revert {counted(len(changes), 'change')}")


def _restore_layers(comparison: Comparison, changes: Sequence[Change]) -> Rewrite:
    old, net = comparison.old, comparison.new
    if any(layer.format is Format.MODERN for layer in net.layers):
        old = _with_modern_layers(old)
    elif net.layers and any(layer.format is Format.MODERN for layer in old.layers):
        raise EditError("This net is in an old format, so it cannot hold that layer. Upgrade it first.")
    new_of = {before: after for after, before in comparison.pairs.items()}
    source, target = LayerEditor(old), LayerEditor(net)
    for index in sorted(change.old_index for change in changes if change.old_index is not None):
        after = next((new_of[earlier] for earlier in reversed(range(index)) if earlier in new_of), START)
        target.insert(after, source.text_of(index))
    return target.finish("")


def _with_modern_layers(net: Snapshot) -> Snapshot:
    if all(layer.format is Format.MODERN for layer in net.layers):
        return net
    modern = net.apply(upgrade(net))
    if len(modern.layers) != len(net.layers):
        raise EditError("The other net is in the V0 format. Upgrade it first.")
    return modern


def _change_layers(comparison: Comparison, changes: Sequence[Change]) -> Rewrite:
    """These changes leave the layers' numbers as they are, so each can build on the one before."""
    net, rewrites = comparison.new, []
    for change in changes:
        rewrites.append(_change_layer(comparison.old, net, change))
        net = net.apply(rewrites[-1])
    if net.text == comparison.new.text:
        raise EditError(f"No edit of {changes[0].field} gives it that value here. Change it in the source.")
    edits = rewrites[0].edits if len(rewrites) == 1 else difference(comparison.new.text, net.text)
    layers = tuple(dict.fromkeys(change.new_index for change in changes if change.new_index is not None))
    operations = (operation for rewrite in rewrites for operation in rewrite.weight_operations)
    return Rewrite("", edits, layers).with_weights(*operations)


def _change_layer(old: Snapshot, net: Snapshot, change: Change) -> Rewrite:
    index = change.new_index
    if change.kind is ChangeKind.RENAMED:
        assert index is not None and change.old_index is not None
        before, after = old.layers[change.old_index], net.layers[index]
        with_top = before.tops[:1] == (before.name,) and after.tops[:1] == (after.name,)
        return rename_layer(net, index, before.name, with_top=with_top)
    if not change.undo:
        raise EditError(f"The layers before {change.layer} are in another order. Move them in the source.")
    if change.is_unread:
        return Rewrite("", _literal_edits(net, change))
    if index is not None and net.layers[index].format is Format.TOP_LEVEL_INPUT:
        return _change_top_level_input(net, old, change)
    if index is not None and change.field == "type" and net.layers[index].format is not Format.MODERN:
        literal = type_literal(net, find_type(net, str(change.old)))
        return set_fields(net, index, {"type": literal})
    if index is not None and (spec := _PARAM_FIELD.fullmatch(change.field or "")):
        return _change_param_spec(net, index, int(spec[1]), spec[2], change)
    return set_fields(net, index, dict(change.undo))


def _change_param_spec(net: Snapshot, index: int, slot: int, key: str, change: Change) -> Rewrite:
    """A blob's `param` block is known by its place, so those before it must be written too."""
    layer = net.layers[index]
    specs = layer.parameter.param
    if layer.format is Format.MODERN:
        missing = {f"param[{at}]": "" for at in range(len(specs), slot)}
        return set_fields(net, index, missing | dict(change.undo))
    if key not in OLD_RATE_KEYS:
        raise EditError(f"{layer.name} is in an old format. Upgrade the net first.")
    given = [getattr(spec, key) for spec in specs] + [None] * (slot + 1 - len(specs))
    rates: list[object] = [1 if rate is None else rate for rate in given]
    rates[slot] = change.old
    return set_fields(net, index, {OLD_RATE_KEYS[key]: rates})


def _literal_edits(net: Snapshot, change: Change) -> list[TextEdit]:
    patch = Patch(net.node(change.new_index))
    for path, literal in change.undo:
        if literal is None:
            patch.remove(as_path(path))
        else:
            patch.set(as_path(path), str(literal))
    return patch.edits()


def _change_top_level_input(net: Snapshot, old: Snapshot, change: Change) -> Rewrite:
    """The layer stands for the net's own `input`, `input_shape` and `input_dim` fields."""
    assert change.old_index is not None
    wanted = old.layers[change.old_index].parameter
    shapes = wanted.input_param.shape if wanted.input_param else ()
    values: dict[str, object] = {}
    if len(wanted.top) != len(net.node(None).find_all("input")):  # then names and shapes go together
        values["input"] = wanted.top
    elif change.field == "top":
        return set_fields(net, None, {"input": wanted.top})
    if net.node(None).find("input_dim") and all(len(shape.dim) == 4 for shape in shapes):
        values["input_dim"] = [size for shape in shapes for size in shape.dim]
    else:
        values["input_dim"] = None
        surplus = range(len(shapes), len(net.node(None).find_all("input_shape")))
        values |= {f"input_shape[{at}]": None for at in surplus}
        values |= {f"input_shape[{at}].dim": shape.dim for at, shape in enumerate(shapes)}
    return set_fields(net, None, values)
