"""The preview of Dropout, which does nothing in the phase that a net opens in."""

from collections.abc import Sequence

from compute.preview.cards import Card, Explanation
from compute.preview.hooks import LayerView, custom_cards, with_details
from params.schema.declarations.state import Phase


@custom_cards("Dropout")
def dropout_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    lines = [view.description]
    if view.result.snapshot.state.phase is not Phase.TRAIN:
        lines.append("Switch the phase to TRAIN to see values dropped.")
    return with_details(cards, Explanation(title="Dropout", lines=tuple(lines)))
