"""Faults that lie between layers: in their wiring, their names and the weights that they share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from params.net.analysis import Analysis
from params.net.layer import Layer
from params.net.rules.normalization import BATCH_NORM_STATISTICS
from params.net.shapes import clash, count, differ, format_shape
from params.net.state import State
from params.schema.declarations.learning import DimCheckMode, ParamSpec
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix, Severity
from params.schema.layer_type import Family
from params.schema.spelling import guess
from params.syntax.literals import spell_string

Found = tuple[int, Finding]  # with the index of its layer
_NEARBY_LAYERS = 40
_FARTHEST_GUESS = 400
_MOST_GUESSES = 50


def net_findings(analysis: Analysis) -> Iterator[Found]:
    yield from _rewritten_tops(analysis)
    yield from _repeated_names(analysis)
    yield from _shared_weights(analysis)


def missing_bottoms(
    analysis: Analysis, shapeless_inputs: set[str], unread_words: set[str]
) -> Iterator[Found]:
    """One finding for each cause: a blob, a layer that is left out, or a stage that is not chosen."""
    layers = analysis.layers
    readers = Counter(layers[index].bottoms[slot] for index, slot in analysis.wiring.missing)
    writers = {
        blob: [i for i in analysis.layer_index.by_blob[blob] if blob not in layers[i].bottoms]
        for blob in readers
    }
    told: set[object] = set()
    for index, slot in analysis.wiring.missing:
        blob = layers[index].bottoms[slot]
        others = writers[blob][:_NEARBY_LAYERS]
        left_out = [layers[writer] for writer in others if writer < index]
        stages = _needed_stages(left_out, analysis.state)
        cause: object = stages or tuple(left_out) or blob
        if cause in told or (blob in unread_words and not others) or layers[index].has_bad_wiring:
            continue
        told.add(cause)
        path = (("bottom", slot),)
        fixes: tuple[Fix, ...] = ()
        if blob in shapeless_inputs:
            message = f"The input {blob} has no input_shape or input_dim, so Caffe drops it."
        elif stages:
            message = f"{blob} is only written in stage {' or '.join(stages)}. Choose a stage."
        elif left_out:
            message = _why_left_out(blob, left_out, analysis.state)
        elif others:
            message = (
                f"{blob} is only written further down, by the layer {layers[others[0]].name}. "
                "Layers run in the order of the file."
            )
        elif len(told) < _MOST_GUESSES and (
            meant := guess(blob, _tops_before(layers, index, blob), coined=True)
        ):
            message = f"No layer writes {blob}. Did you mean {meant.word}?"
            # Where several layers read the name, it is more likely the top that is misspelt.
            fixes = (_rereading(analysis, index, slot, meant.word, meant.certain and readers[blob] == 1),)
        else:
            message = f"No layer writes {blob}." if blob else "This bottom has no name."
        yield (
            index,
            Finding(
                Severity.ERROR, "needs-stage" if stages else "unknown-bottom", message, path, None, fixes
            ),
        )


def _tops_before(layers: Sequence[Layer], index: int, but: str) -> Iterator[str]:
    nearby = reversed(layers[max(index - _FARTHEST_GUESS, 0) : index])
    return islice((top for layer in nearby for top in layer.tops if top != but), _FARTHEST_GUESS)


def _rereading(analysis: Analysis, index: int, slot: int, blob: str, certain: bool) -> Fix:
    layer = analysis.layers[index]
    # Left with the wrong name, a layer that worked in place would write to nowhere.
    follows = layer.tops[slot : slot + 1] == (layer.bottoms[slot],) and not any(
        index in analysis.wiring.parents(user) for user in analysis.later_users(index)
    )
    literal = spell_string(blob, layer.schema.dialect is Dialect.MYCAFFE)
    changes = tuple((((key, slot),), literal) for key in ("bottom", "top")[: 1 + follows])
    return Fix(f"Read {blob}", certain, changes=changes)


def _needed_stages(writers: list[Layer], state: State) -> tuple[str, ...]:
    """The choices of stage that would bring one of these layers into the net."""
    choices = (
        " and ".join(rule.stage)
        for layer in writers
        for rule in layer.parameter.include
        if rule.stage and State(state.phase, state.level, state.stages + rule.stage).meets(rule)
    )
    return tuple(dict.fromkeys(choices))


def _why_left_out(blob: str, writers: list[Layer], state: State) -> str:
    phases = dict.fromkeys(rule.phase for layer in writers for rule in layer.parameter.include)
    if phases and not phases.keys() & {None, Phase.NONE, state.phase}:
        others = " and ".join(phase.name for phase in phases if phase)
        return (
            f"{blob} is not written in phase {state.phase.name}: its layer, {writers[0].name}, "
            f"is in the net only in phase {others}."
        )
    if writers[0].padding is not None:
        return f"{blob} comes from a padding layer, which only a conv or pool layer with one bottom can read."
    return (
        f"{blob} is not written in phase {state.phase.name} at level {state.level}: the rules of its layer, "
        f"{writers[0].name}, leave it out."
    )


def _rewritten_tops(analysis: Analysis) -> Iterator[Found]:
    layers = analysis.layers
    for (index, slot), earlier in analysis.wiring.rewritten:
        layer, blob = layers[index], layers[index].tops[slot]
        outcome, sources = analysis.outcomes[index], analysis.wiring.sources[index] or ()
        miscounted = outcome and any(f.code in ("top-count", "bottom-count") for f in outcome.findings)
        if layer.has_bad_wiring or miscounted or None in sources[slot : slot + 1]:
            continue  # it may be meant to work in place, and has its error
        if layer.bottoms[slot : slot + 1] == (blob,):
            reader = next((i for i, _ in analysis.wiring.readers_of(earlier) if i < index), None)
            other = (
                "it is read twice or carries a loss"
                if reader is None
                else f"{layers[reader].name} reads it too"
            )
            message = (
                f"This layer cannot work in place on {blob}, because {other}. Give its top a name of its own."
            )
        elif earlier[0] == index and layer.entry is None:
            if layer.has_bad_values:
                continue
            message = f"Two inputs are named {blob}."
        elif earlier[0] == index:
            message = f"This layer names {blob} as two of its tops."
        elif blob in layer.bottoms:
            message = (
                f"To work in place, {blob} must hold the same position among the tops as among the bottoms."
            )
        else:
            message = (
                f"{blob} is already written by the layer {layers[earlier[0]].name}. "
                "Only a layer that works in place may write it again."
            )
        yield index, Finding(Severity.ERROR, "top-written-twice", message, (("top", slot),))


def _repeated_names(analysis: Analysis) -> Iterator[Found]:
    layers, outcomes, by_name = analysis.layers, analysis.outcomes, analysis.layer_index.by_name
    if len(by_name) == len(layers):
        return
    shared = (
        [i for i in indices if outcomes[i]] for name, indices in by_name.items() if len(indices) > 1 and name
    )
    for indices in sorted(indices for indices in shared if len(indices) > 1):
        layer, outcome = layers[indices[1]], outcomes[indices[1]]
        if not (layer.type and layer.type.family in (Family.LOSS, Family.METRIC, Family.DATA)):
            harm = (
                "Weights are loaded by name, so only the first can get any"
                if outcome and outcome.weights
                else "Tools that go by name cannot tell them apart"
            )
            message = f"{len(indices)} layers are named {layer.name}. {harm}."
            yield indices[1], Finding(Severity.WARNING, "repeated-name", message, (("name", None),))


def _shared_weights(analysis: Analysis) -> Iterator[Found]:
    layers = analysis.layers
    owners: dict[str, tuple[int, int]] = {}
    rates: dict[tuple[str, str], tuple[float, int]] = {}  # the first that is given, and its layer
    for index in analysis.layer_index.needs_checks:
        outcome = analysis.outcomes[index]
        learned = len(outcome.weights or ()) if outcome else 0
        for slot, spec in enumerate(layers[index].parameter.param[:learned]):
            if not spec.name:
                continue
            owner = owners.setdefault(spec.name, (index, slot))
            complaint = _sharing_complaint(analysis, spec, owner, (index, slot))
            for key, rate in _rates(layers[index], spec):
                first, giver = rates.setdefault((spec.name, key), (rate, index))
                if first != rate and not complaint:
                    complaint = f"has {key} {rate:g} here but {first:g} in {layers[giver].name}"
            if complaint:
                message = f"The shared blob {spec.name} {complaint}."
                yield index, Finding(Severity.ERROR, "shared-weights", message, (("param", slot),))


def _rates(layer: Layer, spec: ParamSpec) -> list[tuple[str, float]]:
    """The multipliers that a layer gives for a learned blob."""
    zeroed = layer.type_name == "BatchNorm" and len(layer.parameter.param) == BATCH_NORM_STATISTICS
    given = {"lr_mult": spec.lr_mult, "decay_mult": spec.decay_mult}
    return [(key, 0 if zeroed else rate or 0) for key, rate in given.items() if zeroed or rate is not None]


def _sharing_complaint(analysis: Analysis, spec: ParamSpec, *users: tuple[int, int]) -> str:
    theirs, mine = (
        (outcome.weights or ())[slot] if (outcome := analysis.outcomes[i]) else None for i, slot in users
    )
    if (
        differ(count(theirs), count(mine))
        if spec.share_mode is DimCheckMode.PERMISSIVE
        else clash(theirs, mine)
    ):
        owner = analysis.layers[users[0][0]].name
        return f"is {format_shape(mine)} here but {format_shape(theirs)} in {owner}"
    return ""
