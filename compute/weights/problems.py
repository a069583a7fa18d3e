"""The problems of loading a weights file into a net: blobs that do not fit, are missing or go unused."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compute.weights.layer_filter import LayerFilter
from compute.weights.matching import matched_blobs, shape_mismatch, shared_names, stored_for
from compute.weights.stored import StoredBlob, Weights
from params.net.checks.problems import Problem, place
from params.net.layer import Format, Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Shape, count
from params.net.snapshot import Snapshot
from params.net.weight_operations import started_afresh
from params.rewrites.naming import fresh_name
from params.rewrites.taken_names import TakenNames
from params.schema.findings import Finding, Fix, Severity
from params.schema.schema import FileKind
from params.schema.spelling import guess
from params.syntax.literals import shown, spell_string
from params.syntax.paths import FieldPath, as_path

_MOST_GUESSES = 20  # each compares a name with many; beyond this, the file belongs to another net


def weight_problems(snapshot: Snapshot, weights: Weights) -> list[Problem]:
    """Wrong shapes are errors. Layers without weights, and weights without a layer, are warnings."""
    if snapshot.kind is not FileKind.NET:
        return []
    problems = [place(snapshot, index, finding) for index, finding in _findings(snapshot, weights)]
    return sorted(problems, key=lambda problem: problem.start)


@LayerFilter
def _layers_that_do_not_fit(layer: Layer, outcome: LayerInference | None, weights: Weights) -> bool:
    if outcome is None or outcome.weights is None:
        return False
    stored = stored_for(layer, outcome, weights) or ()
    return bool(shape_mismatch(stored, outcome.weights, layer.schema.dialect))


def _layers_to_check(snapshot: Snapshot, weights: Weights) -> list[int]:
    """Those that do not fit by themselves, and those whose blobs depend on other layers."""
    by_name = snapshot.contents.layer_index.by_name
    namesakes = (index for name in by_name.shared_keys for index in by_name[name])
    misfits = _layers_that_do_not_fit(snapshot.analysis, weights)
    return sorted({*misfits, *namesakes, *snapshot.contents.layer_index.with_named_blobs})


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
    names = snapshot.contents.layer_index.by_name.keys()
    taken = TakenNames(names, weights.layers, weights.layers_without_blobs)
    matched = matched_blobs(snapshot, weights)
    for index in _layers_to_check(snapshot, weights):
        layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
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
    if not stored or layer.format is Format.V0:
        return as_path(layer.name_path)
    for key in ("inner_product_param", "convolution_param"):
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
