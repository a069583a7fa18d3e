"""From a request to a preview. What a request leaves unchanged is not computed again."""

import dataclasses
from threading import Lock
from time import monotonic

from msgspec.structs import replace

from compute.cancellation import Cancellable, Pace
from compute.device import Device, Preference, choose_device
from compute.engine.cache import Budget
from compute.engine.dependencies import net_inputs
from compute.errors import Cancelled, ComputeError
from compute.forward_context import DEFAULT_BUDGET
from compute.inputs.feeding import checked_size
from compute.inputs.memo import Memo
from compute.inputs.preprocessing import UnknownPreprocessing
from compute.inputs.sizes import complete_shape
from compute.job import LayerResult
from compute.preview.answer_cards import with_requested_answer
from compute.preview.bottoms import bottom_shapes, checked_inference
from compute.preview.card_context import CardContext
from compute.preview.cards import Preview, Role
from compute.preview.filler_field import filler_at, filler_path
from compute.preview.hooks import inner_view
from compute.preview.limits import limit_note
from compute.preview.output_cards import output_cards
from compute.preview.pinned import PinnedTensor
from compute.preview.request import Request, Shown, Subject, ViewOptions
from compute.preview.run_request import RunCallbacks, run_request
from compute.preview.variants import pending_variants, variant_cards
from compute.preview.weight_cards import filler_cards, weight_cards
from compute.runner import Runner
from compute.weights.default_fillers import bias_slot
from params.files import FileError
from params.net.captions import layer_caption
from params.net.diff.matching import match_layer
from params.net.layer import Layer
from params.schema.declarations.filler import FillerParameter
from params.syntax.paths import FieldPath, format_path

SHARED_BUDGET = Budget(DEFAULT_BUDGET)  # for the previews of all windows
_INTERIM_AFTER_SECONDS = 0.1


class Previewer:
    """Turns each Request into a Preview: it runs the layer and makes the cards.

    It caches inputs and results between requests. Use it from one thread at a time. If its cache counts
    against a `shared` budget, `close` it when done.
    """

    def __init__(self, shared: Budget | None = None) -> None:
        self._shared = shared
        self._runner: Runner | None = None
        self._preference: Preference | None = None
        self._runner_lock = Lock()
        self._memo = Memo()
        self._host = Device()

    def preview(self, request: Request, callbacks: RunCallbacks = RunCallbacks()) -> Preview:  # noqa: B008 (frozen)
        """An error that the user can fix is returned as the preview's `fault`. Raises Cancelled."""
        with Cancellable(callbacks.cancelled, Pace()):
            return self._preview(request, callbacks)

    def close(self) -> None:
        """Free every input, weight and result that it holds."""
        self._memo = Memo()
        if self._runner:
            self._runner.release()

    def _preview(self, request: Request, callbacks: RunCallbacks) -> Preview:
        self._memo.next_round()
        try:
            runner = self.runner_on(request.device)
        except ComputeError as error:
            return Preview(fault=str(error), device="No preview: the GPU cannot be used")
        try:
            if path := filler_path(request.snapshot.layers[request.layer], request.field):
                preview = self._filler(request, path)
            else:
                preview = self._layer(request, runner, callbacks)
        except Cancelled:
            raise
        except UnknownPreprocessing as error:
            preview = Preview(fault=str(error), incomplete_preprocessing=error.stated)
        except (ComputeError, FileError) as error:
            preview = limit_note(request, error) or Preview(fault=f"{str(error).rstrip('.')}.")
        device_line = f"Preview on {runner.device.name}"
        return replace(
            preview,
            inputs=tuple(net_inputs(request.snapshot)),
            device=device_line,
            device_reason=runner.device.reason,
            route=request.route,
        )

    def _layer(self, request: Request, runner: Runner, callbacks: RunCallbacks) -> Preview:
        due = monotonic() + _INTERIM_AFTER_SECONDS
        run = run_request(request, runner, self._memo, callbacks)
        context = CardContext(
            runner.device,
            self._memo,
            request.snapshot.outcomes[request.layer],
            _saved_layer(request),
            run.coding,
            selection_key=(request.layer, request.source, id(request.weights)),
        )
        preview = replace(compose(run.result, request.view_options, request.pinned, context), notes=run.notes)
        if run.streams > 1:
            preview = replace(
                preview, extents=replace(preview.extents, items=run.streams, item_name="Stream")
            )
        preview = with_requested_answer(preview, request, run.result, run.feed, self._memo)
        if (comparison := request.comparison) is None or not preview.cards:
            return preview
        interim = callbacks.interim

        def show_if_late() -> None:
            nonlocal interim
            if interim and monotonic() > due:
                interim(replace(preview, cards=(*preview.cards, *pending_variants(comparison))))
                interim = None

        shown = replace(request, view_options=preview.view_options)
        variants = variant_cards(shown, comparison, runner, self._memo, callbacks, show_if_late)
        return replace(preview, cards=(*preview.cards, *variants))

    def runner_on(self, preference: Preference) -> Runner:
        """The runner of the previews. Another thread may use it too, to share its weights and results."""
        with self._runner_lock:
            if self._runner is None or preference != self._preference:
                device = choose_device(preference)
                self.close()
                self._runner, self._preference = Runner(device, shared=self._shared), preference
            return self._runner

    def _filler(self, request: Request, path: FieldPath) -> Preview:
        layer = request.snapshot.layers[request.layer]
        _, shapes, notes = bottom_shapes(request)
        outcome = checked_inference(request, shapes, notes)
        filler, (key, index) = filler_at(layer, path), path[-1]
        if not layer.bottoms and not outcome.weights:  # it fills tops
            blobs = outcome.tops[index or 0 :]
        else:
            pairs = list(zip(outcome.weights or (), outcome.fillers, strict=False))
            # Fillers that are not set are all None, so the bias can be told apart only by its position.
            first = bias_slot(layer) if key == "bias_filler" else 0
            blobs = tuple(shape for shape, own in pairs[first:] if own is filler)
        if not blobs:
            raise ComputeError(f"With these settings, layer {layer.name} has no blob that {key} fills")
        if filler is None:
            notes.append("not set, so the default is shown")
        context, shape = CardContext(self._host, self._memo), checked_size(key, complete_shape(blobs[0]))
        earlier = filler_at(request.as_selected, path) if request.as_selected else None
        with self._host.guarded():
            drawn = filler_cards(context, filler or FillerParameter(), earlier, shape, request)
        return Preview(
            cards=tuple(drawn.cards),
            notes=(f"Values generated by {format_path(path)}", *notes),
            view_options=replace(request.view_options, channel=drawn.channel, cell=drawn.cell),
            heading=_heading(layer),
            extents=drawn.extents,
            kept=PinnedTensor(drawn.tensor, self._host, f"{layer.name} {key}", layer, is_weights=True),
        )


def _heading(layer: Layer) -> str:
    return " · ".join(filter(None, (layer.name, layer.type_name, layer_caption(layer))))


def _saved_layer(request: Request) -> Layer | None:
    """The layer as it is in the saved file, unless it had another type there."""
    saved, layer = request.saved, request.snapshot.layers[request.layer]
    if saved is None or (index := match_layer(saved, request.snapshot, request.layer)) is None:
        return None
    return saved.layers[index] if saved.layers[index].type is layer.type else None


def compose(
    result: LayerResult,
    view_options: ViewOptions,
    pinned: PinnedTensor | None = None,
    context: CardContext | None = None,
) -> Preview:
    """The preview of a layer that has already run."""
    layer, context = result.layer, context or CardContext(result.device, Memo())
    pinned = pinned if pinned and pinned.device.xp is result.device.xp else None
    if not (offered := _offered(result, pinned)):
        return Preview(fault=f"Layer {layer.name} has no top, so there is nothing to show.", is_limit=True)
    if view_options.shown not in offered:
        view_options = replace(view_options, shown=next(iter(offered)))
    subject, slot, title = view_options.shown.subject, view_options.shown.slot, offered[view_options.shown]
    with result.device.guarded():
        if subject is Subject.WEIGHTS:
            composition = weight_cards(
                context,
                result.weights[slot],
                view_options,
                title,
                pinned if pinned and pinned.is_weights else None,
            )
        elif subject is Subject.INNER_VALUES and (hook := inner_view.of(layer)):
            composition = hook(layer).cards(context, result, view_options)
            if pinned and pinned.extras:
                earlier = hook(layer).cards(
                    context, dataclasses.replace(result, extras=pinned.extras), view_options
                )
                kept = (replace(card, role=Role.PINNED, detail="pinned") for card in earlier.cards)
                composition = replace(composition, cards=[*kept, *composition.cards])
        else:
            composition = output_cards(
                context,
                result,
                view_options,
                title,
                None if pinned and (pinned.is_weights or pinned.extras) else pinned,
            )
    extras = result.extras if subject is Subject.INNER_VALUES else None
    if subject is Subject.OUTPUT:
        name = layer.tops[slot]
    elif subject is Subject.INNER_VALUES:
        name = f"{layer.name} {title.lower()}"
    else:
        name = f"{layer.name} {subject.name.lower()}"
    return Preview(
        cards=tuple(composition.cards),
        heading=_heading(layer),
        view_options=replace(view_options, channel=composition.channel, cell=composition.cell),
        extents=composition.extents,
        offered=tuple(offered.items()),
        kept=PinnedTensor(composition.tensor, result.device, name, layer, subject is Subject.WEIGHTS, extras),
    )


def _offered(result: LayerResult, pinned: PinnedTensor | None) -> dict[Shown, str]:
    tops = {slot: top for slot, top in enumerate(result.tops) if top is not None}
    offered = {Shown(slot=slot): result.layer.tops[slot] if len(tops) > 1 else "Output" for slot in tops}
    if 0 in tops:
        subjects = []
        if result.bottoms and result.bottoms[0].shape == tops[0].shape:
            subjects += [Subject.DIFFERENCE, Subject.RATIO]
        if pinned and pinned.tensor.shape == tops[0].shape:
            subjects.append(Subject.CHANGE)
        offered |= {Shown(subject): subject.value for subject in subjects}
        if hook := inner_view.of(result.layer):
            offered[Shown(Subject.INNER_VALUES)] = hook(result.layer).title
    names = result.layer.traits.names_of_weights(len(result.weights))
    for slot, (blob, name) in enumerate(zip(result.weights, names, strict=False)):
        offered[Shown(Subject.WEIGHTS, slot)] = "Filters" if blob.ndim > 3 else name
    return offered
