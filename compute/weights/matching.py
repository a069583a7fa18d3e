"""Holding a net against stored weights, by name and shape, as Caffe does when it loads them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compute.weights.stored import StoredBlob, Weights
from params.net.checks.problems import Problem, place
from params.net.layer import Format, Layer
from params.net.shapes import Shape, count, format_shape
from params.net.snapshot import Snapshot
from params.net.weight_operations import started_afresh
from params.rewrites.naming import fresh_name
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix, Severity
from params.schema.schema import FileKind
from params.schema.spelling import guess
from params.syntax.literals import shown, spell_string
from params.syntax.paths import FieldPath, as_path
from params.wording import counted

_ORDINALS = dict(enumerate(("first", "second", "third", "fourth", "fifth")))
_MOST_GUESSES = 20  # each compares a name with many; beyond this, the file belongs to another net


def shape_mismatch(stored: Sequence[StoredBlob], wanted: Sequence[Shape], dialect: Dialect) -> str:
    """Why the framework would refuse these blobs for a layer; empty if it would load them."""
    if wanted and not stored:
        return f"it needs {counted(len(wanted), 'learned blob')}, but the stored layer of that name has none"
    if stored and not wanted:
        return f"it learns nothing, but the stored layer of that name has {counted(len(stored), 'blob')}"
    if len(stored) != len(wanted):
        return f"its learned blobs number {len(wanted)}, but the stored ones {len(stored)}"
    for slot, (blob, shape) in enumerate(zip(stored, wanted, strict=True)):
        if not blob.fits(shape, dialect):
            found = format_shape(blob.values.shape)
            which = _ORDINALS.get(slot, "later")
            return f"its {which} learned blob is {format_shape(shape)}, but the stored one is {found}"
    return ""


def matched_blobs(snapshot: Snapshot, weights: Weights) -> dict[int, tuple[StoredBlob, ...]]:
    """By layer index, the blobs that the framework would load: none, where the stored layer has none.

    Of several layers with one name, only the first is loaded.
    """
    matched: dict[int, tuple[StoredBlob, ...]] = {}
    seen = set()
    for index, (layer, outcome) in enumerate(zip(snapshot.layers, snapshot.outcomes, strict=True)):
        if outcome is None or layer.name in seen:
            continue
        seen.add(layer.name)
        # A file can hold a name both with and without blobs, and then each must fit.
        if layer.name in weights.layers_without_blobs and outcome.weights:
            matched[index] = ()
        elif layer.name in weights.layers:
            matched[index] = weights.layers[layer.name]
    _add_omitted_blobs(snapshot, weights, matched)
    return matched


def _add_omitted_blobs(
    snapshot: Snapshot, weights: Weights, matched: dict[int, tuple[StoredBlob, ...]]
) -> None:
    """HDF5 files and MyCaffe store a shared blob only with the first layer that has it."""
    slots = {record.name: record.slots for record in weights.records if record.slots}
    if not slots and snapshot.dialect is not Dialect.MYCAFFE:
        return
    owned = owned_slots(snapshot)
    shared: dict[str, StoredBlob] = {}
    for index, blobs in matched.items():
        layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
        places = slots.get(layer.name) or owned.get(index, ())
        held = dict(zip(places, blobs, strict=True) if len(places) == len(blobs) else enumerate(blobs))
        for slot, name in enumerate(shared_names(layer, len(outcome.weights or ()) if outcome else 0)):
            if name and slot in held:
                shared.setdefault(name, held[slot])
            elif name in shared:
                held[slot] = shared[name]
        matched[index] = tuple(held[slot] for slot in sorted(held))


def owned_slots(snapshot: Snapshot) -> dict[int, tuple[int, ...]]:
    """By the index of each layer that learns, those of its blobs that it shares with no earlier layer."""
    owned: dict[int, tuple[int, ...]] = {}
    seen: set[str] = set()
    for index, outcome in enumerate(snapshot.outcomes):
        if outcome and outcome.weights:
            names = shared_names(snapshot.layers[index], len(outcome.weights))
            owned[index] = tuple(slot for slot, name in enumerate(names) if name not in seen)
            seen.update(filter(None, names))
    return owned


def shared_names(layer: Layer, blobs: int) -> list[str]:
    """For each learned blob, the name under which it is shared, or an empty one."""
    names = [spec.name for spec in layer.parameter.param[:blobs]]
    return names + [""] * (blobs - len(names))


def weight_problems(snapshot: Snapshot, weights: Weights) -> list[Problem]:
    """Wrong shapes are errors. Layers without weights, and weights without a layer, are warnings."""
    if snapshot.kind is not FileKind.NET:
        return []
    problems = [place(snapshot, index, finding) for index, finding in _findings(snapshot, weights)]
    return sorted(problems, key=lambda problem: problem.start)


def _findings(snapshot: Snapshot, weights: Weights) -> Iterator[tuple[int | None, Finding]]:
    source = weights.source
    if weights.is_v1:
        message = (
            f"{source} is in the old format of V0 and V1 layers, which converters such as ncnn and RKNN "
            "reject. Upgrade the net with its weights."
        )
        yield None, Finding(Severity.NOTE, "old-weights", message)
    absent: dict[int, tuple[Shape, ...]] = {}
    supplied: set[str] = set()
    names = {layer.name for layer in snapshot.layers}
    taken = names | weights.layers.keys() | weights.layers_without_blobs
    matched = matched_blobs(snapshot, weights)
    for index, (layer, outcome) in enumerate(zip(snapshot.layers, snapshot.outcomes, strict=True)):
        if outcome is None or outcome.weights is None:
            continue
        if (stored := matched.get(index)) is None:
            if outcome.weights and not layer.parameter.blobs:
                absent[index] = outcome.weights
        elif layer.traits.loads_any_size:
            continue
        elif reason := shape_mismatch(stored, outcome.weights, snapshot.dialect):
            remedy = "To train it afresh" if outcome.weights else "To load the rest"
            message = f"{shown(layer.name)} does not fit {source}: {reason}. {remedy}, rename it."
            name = fresh_name(f"{layer.name}_new", taken)
            fix = Fix(f"Rename to {name}", changes=((layer.name_path, spell_string(name)),))
            path = _culprit(layer, stored)
            yield index, Finding(Severity.ERROR, "weight-shape", message, path, None, (fix,))
        else:
            supplied.update(filter(None, shared_names(layer, len(stored))))
    absent = {
        i: shapes
        for i, shapes in absent.items()
        if not supplied.issuperset(shared_names(snapshot.layers[i], len(shapes)))
    }
    orphans = {name: blobs for name, blobs in weights.layers.items() if name not in names}
    renames = _renames(snapshot, absent, orphans)
    afresh = started_afresh(weights.operations)
    for index in absent:
        layer = snapshot.layers[index]
        if layer.name in afresh and index not in renames:
            message = f"{shown(layer.name)} starts afresh, from its fillers."
            yield index, Finding(Severity.NOTE, "no-weights", message, as_path(layer.name_path))
        else:
            yield index, _without_weights(layer, source, renames.get(index))
    claimed = set(renames.values())
    for name in (name for name in orphans if name not in claimed):
        message = (
            f"{source} holds weights for {shown(name)}, but no layer has that name, so they are skipped."
        )
        yield None, Finding(Severity.WARNING, "unused-weights", message)


def _without_weights(layer: Layer, source: str, meant: str | None) -> Finding:
    message = f"{source} holds nothing for {shown(layer.name)}, which silently keeps its fillers' values."
    fixes: tuple[Fix, ...] = ()
    if meant is not None:
        message += f" The weights of {shown(meant)} would fit, and no layer uses them."
        # Not certain: a new name is also how a layer is made to train afresh.
        fixes = (Fix(f"Rename to {meant}", changes=((layer.name_path, spell_string(meant)),)),)
    return Finding(Severity.WARNING, "no-weights", message, as_path(layer.name_path), None, fixes)


def _culprit(layer: Layer, stored: Sequence[StoredBlob]) -> FieldPath:
    """The layer's num_output where no stored axis has that size, or else its name."""
    for key in (
        ("inner_product_param", "convolution_param") if stored and layer.format is not Format.V0 else ()
    ):
        block = getattr(layer.parameter, key)
        if block and block.num_output and block.num_output not in stored[0].values.shape:
            return as_path(f"{key}.num_output")
    return as_path(layer.name_path)


def _renames(
    snapshot: Snapshot, absent: dict[int, tuple[Shape, ...]], orphans: dict[str, tuple[StoredBlob, ...]]
) -> dict[int, str]:
    """The unused weights that a layer surely lost: the only ones that fit it, or the nearest in name."""
    if len(absent) > _MOST_GUESSES:
        return {}
    renames = {}
    for index, shapes in absent.items():
        fitting = [
            name for name, blobs in orphans.items() if not shape_mismatch(blobs, shapes, snapshot.dialect)
        ]
        if meant := guess(snapshot.layers[index].name, fitting):
            renames[index] = meant.word
        elif len(fitting) == 1 and None not in map(count, shapes):
            renames[index] = fitting[0]
    claims = Counter(renames.values())
    return {index: name for index, name in renames.items() if claims[name] == 1}
