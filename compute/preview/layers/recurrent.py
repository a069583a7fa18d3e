"""The preview of an LSTM's gates."""

from collections.abc import Sequence

from msgspec.structs import replace

from compute.arrays import Array
from compute.inputs.sizes import time_axis
from compute.job import LayerResult
from compute.layers.mycaffe.attention import ATTENTION
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import Card, Role, Scale
from compute.preview.hooks import InnerView, LayerView, custom_cards, inner_view
from compute.preview.request import Subject, ViewOptions
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import centred_on, scale_of, signed_or_plain
from params.net.layer import Layer
from params.schema.declarations.mycaffe.recurrent import LSTMSimpleParameter


@inner_view("LSTM", "LSTMUnit", "LstmSimple", "LstmAttention")
def gates_view(layer: Layer) -> InnerView:
    return InnerView("Gates", _gate_cards)


def _gate_cards(context: CardContext, result: LayerResult, view_options: ViewOptions) -> Composition:
    """A map for each gate. The slice picker chooses among stacked layers and directions."""
    groups: dict[str, dict[str, Array]] = {}
    for label, tensor in result.extras.items():
        name, _, group = label.partition(", ")
        if name == ATTENTION:
            continue
        groups.setdefault(group, {})[name] = tensor
    group = list(groups)[min(view_options.slice, len(groups) - 1)]
    cards: list[Card] = []
    for name, tensor in groups[group].items():
        sliced = TensorSlice(
            tensor, context.device, view_options, time_axis(result.snapshot) if tensor.ndim > 2 else None
        )
        own = scale_of(sliced.values)
        scale = Scale(0, 1) if name.endswith("gate") else centred_on(0, own)
        cards.append(replace(context.picture(name.capitalize(), sliced, scale, Role.PICTURE), detail=group))
    extents = replace(sliced.extents, slices=len(groups), slice_name="Part")
    return Composition(cards, extents, context.device.xp.stack(list(groups[group].values())))


@custom_cards("LstmSimple")
def stacked_steps_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    """Its blobs have a row for each step and stream. Draw them against time, as an LSTM's are."""
    if view.options.shown.subject is not Subject.OUTPUT:
        return cards
    streams = view.result.layer.settings(LSTMSimpleParameter).batch_size
    tensors = {Role.INPUT: view.result.bottoms[0], Role.OUTPUT: view.top.tensor}

    def against_time(card: Card) -> Card:
        rows = tensors[card.role]
        sliced = TensorSlice(
            rows.reshape(len(rows) // streams, streams, -1), view.context.device, view.options, 0
        )
        drawn = view.context.picture(card.title, sliced, signed_or_plain(scale_of(sliced.values)), card.role)
        return replace(drawn, detail=card.detail)

    # A ranking would take the rows for scores.
    kept = (card for card in cards if card.role is not Role.DETAIL)
    return [against_time(card) if card.role in tensors else card for card in kept]
