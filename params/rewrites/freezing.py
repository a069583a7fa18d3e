"""Freezing layers, so that training leaves their weights as they are, and unfreezing them."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from params.net.change import Rewrite
from params.net.frozen import blob_count, keeps_statistics, learns, solver_slots
from params.net.layer import Format, Layer, block_attribute
from params.net.snapshot import Snapshot
from params.rewrites.arguments import LayerRefs, find_layers, takes_net
from params.rewrites.naming import named_blobs
from params.schema.declarations.learning import ParamSpec
from params.schema.declarations.normalization import BatchNormParameter
from params.schema.dialect import Dialect
from params.syntax.batch_editor import BatchEditor
from params.syntax.nodes import Node
from params.syntax.patch import EditError
from params.syntax.style import NewEntry
from params.wording import counted, listed

Multipliers = dict[str, float | None]  # new values by their key in a `param` block; None removes one
OLD_RATE_KEYS = {"lr_mult": "blobs_lr", "decay_mult": "weight_decay"}
_STATISTICS_BLOCK = block_attribute(BatchNormParameter)
_NAMES_IN_NOTE = 5


@takes_net
def freeze(snapshot: Snapshot, layers: LayerRefs) -> Rewrite:
    """Make training leave the weights of these layers as they are. Those without weights are passed over.

    Each learned blob gets `lr_mult: 0` (`blobs_lr` in the old formats), in every layer that shares it.
    BatchNorm gets `use_global_stats: true`, and a layer of MyCaffe `freeze_learning: true`.
    """
    chosen, changes = _learning_layers(snapshot, layers), _Changes(snapshot)
    for index in chosen:
        layer, slots = snapshot.layers[index], solver_slots(snapshot, index)
        if layer.traits.holds_statistics and not keeps_statistics(layer):
            changes.set_global_stats(index, "true")
        if snapshot.dialect is Dialect.MYCAFFE:
            changes.set_freeze_learning(index, "true")
            # The flag has no effect on a blob that another layer owns.
            for slot in (slot for slot in slots if _spec(layer, slot).name):
                changes.set_multipliers(index, slot, {"lr_mult": 0})
        elif layer.traits.has_weights and blob_count(snapshot, index) is None:
            raise EditError(f"{layer.name} cannot be frozen until its errors are fixed.")
        else:
            for slot in slots:
                changes.set_multipliers(index, slot, {"lr_mult": 0})
    return changes.finish("Freeze", chosen)


@takes_net
def unfreeze(snapshot: Snapshot, layers: LayerRefs) -> Rewrite:
    """Let these layers learn again, at the rates that are usual for such layers in this net.

    Rates other than 0 stay as they are. Settings that are left with nothing to say are removed.
    """
    chosen, changes, usual = _learning_layers(snapshot, layers), _Changes(snapshot), _UsualSettings(snapshot)
    for index in chosen:
        layer = snapshot.layers[index]
        if layer.traits.holds_statistics and keeps_statistics(layer):
            changes.set_global_stats(index, usual.global_stats)
        if layer.parameter.freeze_learning:
            changes.set_freeze_learning(index, None)
        for slot in solver_slots(snapshot, index):
            spec = _spec(layer, slot)
            if spec.lr_mult == 0 or changes.is_frozen_elsewhere(spec):
                changes.set_multipliers(index, slot, usual.multipliers(layer, slot))
    return changes.finish("Unfreeze", chosen)


def _learning_layers(snapshot: Snapshot, layers: LayerRefs) -> list[int]:
    given = find_layers(snapshot, layers)
    if chosen := [index for index in given if learns(snapshot, index)]:
        return chosen
    if len(given) == 1:
        raise EditError(f"{snapshot.layers[given[0]].name} has no weights.")
    raise EditError(f"None of the {len(given)} layers has weights.")


def _spec(layer: Layer, slot: int) -> ParamSpec:
    specs = layer.parameter.param
    return specs[slot] if slot < len(specs) else ParamSpec()


class _UsualSettings:
    """How the layers of a net that are not frozen are set to learn."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._layers = snapshot.layers
        self._specs: dict[tuple[str, int], ParamSpec | None] = {}  # by type and slot

    @cached_property
    def global_stats(self) -> str | None:
        """The `use_global_stats` of a layer that updates its statistics."""
        given = Counter(
            layer.settings(BatchNormParameter).use_global_stats
            for layer in self._layers
            if layer.traits.holds_statistics
        )
        return "false" if given[False] > given[None] else None

    def multipliers(self, layer: Layer, slot: int) -> Multipliers:
        """The changes that unfreeze one blob."""
        spec, usual = _spec(layer, slot), self._usual_spec(layer, slot)
        if usual is None:
            usual = _customary_spec(layer, slot)
        changes: Multipliers = {"lr_mult": usual.lr_mult}
        if usual.lr_mult is None and spec.decay_mult is not None:
            changes["lr_mult"] = 1
        # Many people freeze a layer by zeroing its decay as well.
        if usual.decay_mult != 0 and all(other.decay_mult == 0 for other in layer.parameter.param):
            changes["decay_mult"] = usual.decay_mult or 1
        return changes

    def _usual_spec(self, layer: Layer, slot: int) -> ParamSpec | None:
        key = layer.type_name, slot
        if key not in self._specs:
            usual = _commonest((other for other in self._layers if other.type_name == layer.type_name), slot)
            if usual is None and layer.traits.is_projection:
                usual = _commonest((other for other in self._layers if other.traits.is_projection), slot)
            self._specs[key] = usual
        return self._specs[key]


def _commonest(layers: Iterable[Layer], slot: int) -> ParamSpec | None:
    """The multipliers that most of these layers learn a blob with; None if it is frozen in all."""
    specs = (_spec(layer, slot) for layer in layers if _spec(layer, 0).lr_mult != 0)
    counts = Counter((spec.lr_mult, spec.decay_mult) for spec in specs if spec.lr_mult != 0)
    if not counts:
        return None
    rate, decay = counts.most_common(1)[0][0]
    return ParamSpec(lr_mult=rate, decay_mult=decay)


def _customary_spec(layer: Layer, slot: int) -> ParamSpec:
    """The multipliers of Caffe's reference nets, for a net that gives no example."""
    spec = _spec(layer, slot)
    if not layer.traits.is_projection:
        return ParamSpec(decay_mult=spec.decay_mult)
    if slot == 1 and spec.decay_mult == 0:  # the biases
        return ParamSpec(lr_mult=2, decay_mult=0)
    return ParamSpec()


class _Changes:
    """Collects changes to how layers learn, and writes each in its layer's format."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._editor = BatchEditor(snapshot.document)
        self._multipliers: dict[int, dict[int, Multipliers]] = {}  # by layer and slot
        self._sharers = named_blobs(snapshot)

    def is_frozen_elsewhere(self, spec: ParamSpec) -> bool:
        layers = self._snapshot.layers
        return any(
            _spec(layers[index], slot).lr_mult == 0 for index, slot in self._sharers.get(spec.name, ())
        )

    def set_multipliers(self, index: int, slot: int, values: Multipliers) -> None:
        """Change a blob in every layer that has it, since Caffe refuses layers that disagree."""
        if slot not in self._multipliers.get(index, ()):
            name = _spec(self._snapshot.layers[index], slot).name
            for sharer, place in self._sharers.get(name, [(index, slot)]):
                self._multipliers.setdefault(sharer, {})[place] = values

    def set_freeze_learning(self, index: int, literal: str | None) -> None:
        layer = self._snapshot.layers[index]
        if "freeze_learning" not in layer.message.by_key:
            raise EditError(f"{layer.name} is in the old {layer.format.value} format. Upgrade the net first.")
        if literal is None or not layer.parameter.freeze_learning:
            self._set(self._snapshot.node(index), "freeze_learning", literal)

    def set_global_stats(self, index: int, literal: str | None) -> None:
        node, key = self._snapshot.node(index), "use_global_stats"
        block = node.find(_STATISTICS_BLOCK)
        if block is None:
            assert literal is not None
            self._editor.insert_after(
                list(node.children())[-1], NewEntry(_STATISTICS_BLOCK, (NewEntry(key, literal),))
            )
        elif literal is None and _holds_only(block, {key}):
            self._editor.remove(block)
        else:
            self._set(block, key, literal)

    def finish(self, verb: str, chosen: list[int]) -> Rewrite:
        layers = self._snapshot.layers
        for index, by_slot in self._multipliers.items():
            if layers[index].format is Format.MODERN:
                self._write_blocks(index, by_slot)
            else:
                self._write_lists(index, by_slot)
        notes = []
        if others := [layers[index].name for index in sorted(self._multipliers.keys() - set(chosen))]:
            names = listed(others) if len(others) <= _NAMES_IN_NOTE else counted(len(others), "other layer")
            notes.append(f"The change also applies to the weights shared with {names}.")
        subject = layers[chosen[0]].name if len(chosen) == 1 else counted(len(chosen), "layer")
        return Rewrite(f"{verb} {subject}", self._editor.finish(), notes=tuple(notes))

    def _write_blocks(self, index: int, by_slot: dict[int, Multipliers]) -> None:
        layer, node = self._snapshot.layers[index], self._snapshot.node(index)
        blocks = node.values("param")
        for slot in range(len(blocks), max(by_slot) + 1):
            values = by_slot.get(slot, {}).items()
            entries = tuple(NewEntry(key, _literal(value)) for key, value in values if value is not None)
            self._append(node, NewEntry("param", entries))
        is_last = True  # blocks count by their place, so only the last can go
        for slot, block in reversed(list(enumerate(blocks))):
            changes = by_slot.get(slot, {})
            removed = {key for key, value in changes.items() if value is None}
            is_last = is_last and bool(removed) and _holds_only(block, removed)
            if is_last:
                self._editor.remove(block)
                continue
            for key, value in changes.items():
                if value != getattr(_spec(layer, slot), key):
                    self._set(block, key, None if value is None else _literal(value))

    def _write_lists(self, index: int, by_slot: dict[int, Multipliers]) -> None:
        layer, node = self._snapshot.layers[index], self._snapshot.node(index)
        if layer.format is Format.V0:
            node = node.values("layer")[0]
        for key, old_key in OLD_RATE_KEYS.items():
            changes = {slot: values[key] for slot, values in by_slot.items() if key in values}
            items = node.values(old_key)
            if all(slot in changes and changes[slot] is None for slot in range(len(items))) and all(
                value is None for value in changes.values()
            ):
                for item in items:
                    self._editor.remove(item)
                continue
            for slot in range(max(changes, default=-1) + 1):
                value = changes.get(slot)
                literal = "1" if value is None else _literal(value)
                if slot >= len(items):
                    self._append(node, NewEntry(old_key, literal))
                elif slot in changes and value != getattr(_spec(layer, slot), key):
                    self._editor.set(items[slot], literal)

    def _set(self, block: Node, key: str, literal: str | None) -> None:
        node = block.find(key)
        if node and literal is None:
            self._editor.remove(node)
        elif node and literal:
            self._editor.set(node, literal)
        elif literal:
            self._editor.add(block, NewEntry(key, literal))

    def _append(self, layer: Node, entry: NewEntry) -> None:
        """Add a value after the others with its key or else, as is customary, before the type's own block."""
        children = list(layer.children())
        same = [child for child in children if child.key == entry.key]
        scalars = [child for child in children if not child.entry.is_block]
        self._editor.insert_after((same or scalars or children)[-1], entry)


def _holds_only(block: Node, keys: set[str]) -> bool:
    return all(child.key in keys for child in block.children())


def _literal(rate: float) -> str:
    return str(rate).removesuffix(".0")
