"""Checks of how layers are connected and named."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from params.net.analysis import Analysis
from params.net.checks.cascades import unread_words
from params.net.checks.registry import LayerFinding, error, net_check, warning
from params.net.layer import Layer
from params.net.shape_context import BLOB_COUNT_CODES
from params.net.state import State
from params.net.wiring import Port
from params.problem_codes import declare_codes
from params.schema.declarations.net import NetParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.findings import Fix
from params.schema.spelling import guess
from params.syntax.literals import spell_string

declare_codes(
    "Nets",
    {
        "needs-stage": "A bottom is written only in a stage that is not chosen.",
        "repeated-name": "Two layers, or two items of a label map, have the same name.",
        "top-written-twice": "A blob is written again by a layer that does not work in place on it.",
        "unknown-bottom": "No earlier layer of the net writes a bottom.",
    },
)

# Limits that keep the check fast in a large net with many faults.
_MAX_WRITERS = 40
_MAX_SPELLING_CANDIDATES = 400
_MAX_SPELLING_GUESSES = 50


@net_check
def missing_bottoms(analysis: Analysis) -> Iterator[LayerFinding]:
    """One finding for each cause: a blob, a layer that is left out, or a stage that is not chosen."""
    if not analysis.wiring.missing:
        return
    net = analysis.contents.top_level
    shapeless_inputs = set()
    if isinstance(net, NetParameter) and not (net.input_shape or net.input_dim):
        shapeless_inputs = set(net.input)
    unread = unread_words(analysis.contents)
    layers = analysis.layers
    readers = Counter(layers[index].bottoms[slot] for index, slot in analysis.wiring.missing)
    writers = {
        blob: [i for i in analysis.layer_index.by_blob[blob] if blob not in layers[i].bottoms]
        for blob in readers
    }
    reported: set[object] = set()
    for index, slot in analysis.wiring.missing:
        blob = layers[index].bottoms[slot]
        others = writers[blob][:_MAX_WRITERS]
        left_out = [layers[writer] for writer in others if writer < index]
        stages = _needed_stages(left_out, analysis.state)
        cause: object = stages or tuple(left_out) or blob
        if cause in reported or (blob in unread and not others) or layers[index].has_bad_wiring:
            continue
        reported.add(cause)
        path = (("bottom", slot),)
        fixes: tuple[Fix, ...] = ()
        if blob in shapeless_inputs:
            message = f"The input {blob} has no input_shape or input_dim, so Caffe drops it."
        elif stages and analysis.state.stages and not any(writer.bottoms for writer in left_out):
            message = (
                f"Stage {' and '.join(analysis.state.stages)} has no input: {blob} is only written in stage "
                f"{' or '.join(stages)}. It needs an Input layer of its own."
            )
        elif stages:
            message = f"{blob} is only written in stage {' or '.join(stages)}. Choose a stage."
        elif left_out:
            message = _why_left_out(blob, left_out, analysis.state)
        elif others:
            message = (
                f"{blob} is only written further down, by the layer {layers[others[0]].name}. "
                "Layers run in the order of the file."
            )
        elif len(reported) < _MAX_SPELLING_GUESSES and (
            meant := guess(blob, _tops_before(layers, index, blob), coined=True)
        ):
            message = f"No layer writes {blob}. Did you mean {meant.word}?"
            # Where several layers read the name, it is more likely the top that is misspelt.
            fixes = (_change_bottom(analysis, index, slot, meant.word, meant.certain and readers[blob] == 1),)
        else:
            message = f"No layer writes {blob}." if blob else "This bottom has no name."
        yield index, error("needs-stage" if stages else "unknown-bottom", message, path, *fixes)


def _tops_before(layers: Sequence[Layer], index: int, excluded: str) -> Iterator[str]:
    """The tops of the layers before one, nearest first."""
    nearby = reversed(layers[max(index - _MAX_SPELLING_CANDIDATES, 0) : index])
    return islice(
        (top for layer in nearby for top in layer.tops if top != excluded), _MAX_SPELLING_CANDIDATES
    )


def _change_bottom(analysis: Analysis, index: int, slot: int, blob: str, certain: bool) -> Fix:
    layer = analysis.layers[index]
    keys = ["bottom"]
    # A layer that works in place must go on doing so, unless a later layer reads its top by the old name.
    in_place = layer.tops[slot : slot + 1] == (layer.bottoms[slot],)
    if in_place and not any(index in analysis.wiring.parents(user) for user in analysis.later_users(index)):
        keys.append("top")
    literal = spell_string(blob, layer.schema.dialect is Dialect.MYCAFFE)
    return Fix(f"Read {blob}", certain, changes=tuple((((key, slot),), literal) for key in keys))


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


@net_check
def tops_written_twice(analysis: Analysis) -> Iterator[LayerFinding]:
    layers = analysis.layers
    for (index, slot), earlier in analysis.wiring.rewritten:
        layer, blob = layers[index], layers[index].tops[slot]
        outcome, sources = analysis.outcomes[index], analysis.wiring.sources[index] or ()
        miscounted = outcome and any(f.code in BLOB_COUNT_CODES for f in outcome.findings)
        if layer.has_bad_wiring or miscounted or None in sources[slot : slot + 1]:
            continue  # it may be meant to work in place, and already has an error
        if layer.bottoms[slot : slot + 1] == (blob,):
            reader = _earlier_reader(analysis, earlier, index)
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
        yield index, error("top-written-twice", message, (("top", slot),))


def _earlier_reader(analysis: Analysis, top: Port, before: int) -> int | None:
    """The first layer above `before` that reads a top. Quicker than building all of `wiring.readers`."""
    writer, slot = top
    users = analysis.layer_index.by_blob[analysis.layers[writer].tops[slot]]
    for position in range(bisect_right(users, writer), bisect_left(users, before)):
        if top in (analysis.wiring.sources[users[position]] or ()):
            return users[position]
    return None


@net_check
def repeated_names(analysis: Analysis) -> Iterator[LayerFinding]:
    layers, outcomes, by_name = analysis.layers, analysis.outcomes, analysis.layer_index.by_name
    namesakes = ([i for i in by_name[name] if outcomes[i]] for name in by_name.shared_keys if name)
    for indices in sorted(indices for indices in namesakes if len(indices) > 1):
        layer, outcome = layers[indices[1]], outcomes[indices[1]]
        if layer.traits.is_loss or layer.traits.is_metric or layer.traits.is_data:
            continue
        if outcome and outcome.weights:
            harm = "Weights are loaded by name, so only the first can get any"
        else:
            harm = "Tools that find layers by name cannot tell them apart"
        message = f"{len(indices)} layers are named {layer.name}. {harm}."
        yield indices[1], warning("repeated-name", message, "name")
