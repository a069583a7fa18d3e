"""A comparison: the layer's output for each of several values of one field."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from compute.errors import Cancelled, ComputeError
from compute.inputs.memo import Memo, file_version
from compute.preview.answer_cards import boxes_picture
from compute.preview.cards import Card, Scale, Variant
from compute.preview.comparison import is_in_effect, with_value
from compute.preview.output_cards import layer_slice
from compute.preview.pictures import picture
from compute.preview.request import Comparison, Request, Subject
from compute.preview.run_request import Run, RunCallbacks, run_request
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import scale_of, signed_or_plain, union_of
from compute.preview.weight_cards import weight_slice
from compute.runner import Runner
from params.net.shapes import format_shape
from params.syntax.patch import EditError


class _Outcome(Struct, frozen=True, eq=False):
    sliced: TensorSlice | None = None
    fault: str = ""
    boxes: Card | None = None  # a detector's picture, which is shown instead


def pending_variants(comparison: Comparison) -> list[Card]:
    """Empty cards that hold the variants' places."""
    return [
        Variant(title=value, picture=None, remark="", path=comparison.path, is_current=False)
        for value in comparison.values
    ]


def variant_cards(
    request: Request,
    comparison: Comparison,
    runner: Runner,
    memo: Memo,
    callbacks: RunCallbacks,
    before_run: Callable[[], None],
) -> list[Card]:
    """`request.view_options` must be those of the preview that the variants stand beside.

    `before_run` is called before each variant that is not remembered.
    """
    options = replace(request.view_options, cell=(0, 0), all_channels=False)
    outcomes = [
        _outcome(
            replace(request, view_options=options), comparison, value, runner, memo, callbacks, before_run
        )
        for value in comparison.values
    ]
    pictures = memo.call(_pictures, tuple(outcomes), options.linked)
    return [
        Variant(
            title=value,
            picture=drawn,
            remark=outcome.fault or (format_shape(outcome.sliced.tensor.shape) if outcome.sliced else ""),
            path=comparison.path,
            is_current=is_in_effect(request.snapshot, request.layer, comparison.path, value),
        )
        for value, outcome, drawn in zip(comparison.values, outcomes, pictures, strict=True)
    ]


def _outcome(
    request: Request,
    comparison: Comparison,
    value: str,
    runner: Runner,
    memo: Memo,
    callbacks: RunCallbacks,
    before_run: Callable[[], None],
) -> _Outcome:
    try:
        edited = request.snapshot.edited(
            with_value(request.snapshot, request.layer, comparison.path, value).edits
        )
    except EditError as error:
        return _Outcome(fault=str(error))

    request = replace(request, snapshot=edited)

    def run() -> Run | str:
        before_run()
        try:
            return run_request(request, runner, memo, callbacks)
        except Cancelled:
            raise
        except ComputeError as error:
            return str(error)

    key = _key(request)
    done = memo.get(key, run)
    if isinstance(done, str):
        return _Outcome(fault=done)
    return memo.get((key, request.view_options), lambda: _shown_part(request, done, memo))


def _key(request: Request) -> tuple[object, ...]:
    """By the text, so that pointing, another channel and dragging the compared field run nothing again."""
    snapshot, stream = request.snapshot, request.view_options.item
    net = snapshot.text, id(snapshot.schema), snapshot.state, tuple(snapshot.shapes.items())
    files = tuple(file_version(path) for _, path in request.source.files)
    return *net, files, request.layer, request.source, stream, id(request.weights)


def _shown_part(request: Request, run: Run, memo: Memo) -> _Outcome:
    options = request.view_options
    result, slot = run.result, options.shown.slot
    with result.device.guarded():
        if options.shown.subject is Subject.WEIGHTS and slot < len(result.weights):
            sliced = weight_slice(result.weights[slot], result.device, options)
        else:
            top = result.tops[
                slot if options.shown.subject is Subject.OUTPUT and slot < len(result.tops) else 0
            ]
            sliced = layer_slice(result, top, options, run.coding)
        _ = sliced.values  # fetched while the device is guarded
    return _Outcome(sliced, boxes=boxes_picture(request, result, run.feed, memo))


def _pictures(outcomes: Sequence[_Outcome], linked: bool) -> list[Card | None]:
    """Maps have their own scales unless they are linked. Bars always share one."""
    common = union_of([scale_of(each.sliced.values) for each in outcomes if each.sliced] or [Scale(0, 0)])

    def drawn(sliced: TensorSlice) -> Card:
        if not sliced.is_map:
            return picture("", sliced, common)
        return picture("", sliced, signed_or_plain(common if linked else scale_of(sliced.values)))

    return [each.boxes or (drawn(each.sliced) if each.sliced else None) for each in outcomes]
