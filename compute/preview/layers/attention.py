"""The attention maps of MyCaffe's attention layers, and the codes of its PositionalEncoder."""

from collections.abc import Sequence

from msgspec.structs import replace

from compute.arrays import Array
from compute.job import LayerResult
from compute.layers.mycaffe.attention import POSITION_CODES
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import Card, Role, Scale
from compute.preview.hooks import InnerView, LayerView, custom_cards, inner_view, needs_extras
from compute.preview.request import ViewOptions
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import scale_of
from params.net.layer import Layer
from params.wording import counted

_READING = ("a row for each query, a column for each key", "queries × keys")


@needs_extras(
    "Attention",
    "CausalSelfAttention",
    "MultiheadAttention",
    "MultiheadAttentionInterp",
    "TransformerBlock",
    "PositionalEncoder",
)
def always(layer: Layer) -> bool:
    return True


def _map_card(context: CardContext, name: str, sliced: TensorSlice, detail: str) -> Card:
    # A causal map's first queries share everything among few keys, which would leave the other rows dark.
    later_queries = sliced.tensor[sliced.item, :, sliced.tensor.shape[2] // 4 :]
    highest = float(context.device.to_host(later_queries.max()))
    card = context.picture(name.capitalize(), sliced, Scale(0, highest), Role.PICTURE)
    return replace(card, detail=detail, footers=_READING)


def _after_output(cards: Sequence[Card], added: Sequence[Card]) -> list[Card]:
    place = [card.role for card in cards].index(Role.OUTPUT) + 1
    return [*cards[:place], *added, *cards[place:]]


def _sliced(context: CardContext, maps: Array, options: ViewOptions) -> TensorSlice:
    return TensorSlice(maps, context.device, replace(options, colour=False))


@custom_cards(
    "Attention", "CausalSelfAttention", "MultiheadAttention", "MultiheadAttentionInterp", "TransformerBlock"
)
def mean_map_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    added = []
    for name, maps in view.result.extras.items():
        sliced = _sliced(view.context, maps.mean(1, keepdims=True), view.options)
        added.append(_map_card(view.context, name, sliced, counted(maps.shape[1], "head")))
    return _after_output(cards, added)


@inner_view(
    "Attention", "CausalSelfAttention", "MultiheadAttention", "MultiheadAttentionInterp", "TransformerBlock"
)
def heads_view(layer: Layer) -> InnerView:
    return InnerView("Attention heads", _head_cards)


def _head_cards(context: CardContext, result: LayerResult, view_options: ViewOptions) -> Composition:
    """Each head's map. The channel picker chooses the head."""
    cards = []
    for name, maps in result.extras.items():
        sliced = _sliced(context, maps, view_options)
        cards.append(
            _map_card(context, name, sliced, "all heads" if sliced.tiled else f"head {sliced.channel}")
        )
    extents = replace(sliced.extents, can_colour=False, channel_names=())
    return Composition(cards, extents, context.device.xp.stack(list(result.extras.values())), sliced.channel)


@custom_cards("PositionalEncoder")
def code_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    sliced = TensorSlice(view.result.extras[POSITION_CODES], view.context.device, view.options, 1)
    return _after_output(
        cards, [view.context.picture("Codes", sliced, scale_of(sliced.values), Role.PICTURE)]
    )
