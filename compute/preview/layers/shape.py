"""The preview of Concat: of all its bottoms, the one that the channel on show comes from."""

from collections.abc import Sequence
from itertools import accumulate

from msgspec.structs import replace

from compute.preview.cards import Card, Explanation, HeatMap, Role
from compute.preview.hooks import LayerView, custom_cards, with_details
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import scale_of, signed_or_plain

_MOST_LISTED = 8


@custom_cards("Concat")
def concat_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    result, channel = view.result, view.top.channel
    if view.cell is None or not view.top.is_map or view.top.in_colour:
        return cards
    counts = [bottom.shape[1] for bottom in result.bottoms]
    if sum(counts) != view.top.extents.channels:  # it joins along another axis
        return cards
    parts = [range(end - count, end) for count, end in zip(counts, accumulate(counts), strict=True)]
    slot = next(slot for slot, part in enumerate(parts) if channel in part)
    name, own = result.layer.bottoms[slot], channel - parts[slot].start
    sliced = TensorSlice(
        result.bottoms[slot], result.device, replace(view.options, channel=own, colour=False)
    )
    source = view.context.picture(name, sliced, signed_or_plain(scale_of(sliced.values)), Role.INPUT)
    output = next(card for card in cards if card.role is Role.OUTPUT)
    if isinstance(source, HeatMap) and isinstance(output, HeatMap):
        source = replace(source, window=output.window)
    listing = [
        f"{part.start} to {part.stop - 1}: {blob}"
        for part, blob in zip(parts, result.layer.bottoms, strict=True)
    ]
    first = max(min(slot, len(parts) - _MOST_LISTED), 0)
    explanation = Explanation(
        title="Channels",
        lines=(f"Channel {channel} is channel {own} of {name}.",),
        remarks=tuple(listing[first : first + _MOST_LISTED]),
    )
    others = [card for card in cards if card.role not in (Role.INPUT, Role.OTHER_INPUT)]
    return with_details([source, *others], explanation)
