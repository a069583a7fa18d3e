"""The preview of losses and metrics on class scores: the label among the scores, and what it costs."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from compute.preview.cards import Bars, Card, Explanation, Role, format_value
from compute.preview.hooks import LayerView, custom_cards, with_details


@custom_cards("SoftmaxWithLoss", "Accuracy")
def label_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    if len(view.inputs) < 2:
        return cards
    scores, labels, bars = view.inputs[0], view.result.bottoms[1], cards[0]
    if not isinstance(bars, Bars) or (labels.size, bars.length) != scores.tensor.shape:
        return cards
    label = float(view.result.device.to_host(labels.reshape(-1)[scores.item]))
    if label not in range(bars.length):
        return cards
    values, wanted = scores.values.astype(np.float64), int(label)
    if view.result.layer.traits.is_loss:
        cost = np.logaddexp.reduce(values) - values[wanted]
        chance = format_value(np.exp(-cost))
        line = f"The label is class {wanted}, with probability {chance}. −ln {chance} = {format_value(cost)}"
    else:
        place = 1 + int((values > values[wanted]).sum())
        line = f"The label is class {wanted}, whose score is number {place} of {bars.length} from the top."
    explanation = Explanation(title=f"Item {scores.item}", lines=(line,), remarks=(view.description,))
    marked = replace(bars, highlighted=(bars.bar_of(wanted),), role=Role.INPUT)
    return with_details([marked, *cards[1:]], explanation)
