"""The preview of Debug: its ring of stored batches, and the memory that it takes."""

from collections.abc import Sequence

from compute.job import LayerResult
from compute.preview.cards import Card, CellTable, Explanation
from compute.preview.hooks import LayerView, custom_cards, with_details
from params.net.costs import BYTES_PER_VALUE, format_bytes, ring_values
from params.net.shape_context import LayerInference
from params.net.shapes import format_shape
from params.schema.declarations.debug import DebugParameter
from params.wording import counted


@custom_cards("Debug")
def debug_cards(view: LayerView, cards: Sequence[Card]) -> Sequence[Card]:
    return with_details(cards, _ring(view.result, view.context.stated))


def _ring(result: LayerResult, stated: LayerInference | None) -> Explanation:
    """The memory is counted for the batch size in the file (`stated`), not that of the preview."""
    settings = result.layer.settings(DebugParameter)
    data, labels = bottoms = tuple(
        ((own and own[0]) or bottom.shape[0], *bottom.shape[1:]) if bottom.shape else ()
        for own, bottom in zip(stated.bottoms if stated else (None, None), result.bottoms[:2], strict=False)
    )
    slots, values = settings.max_stored_batches, ring_values(settings, LayerInference(bottoms, ())) or 0
    filled = min(slots, 1 if settings.item_index >= 0 else (*labels, 1, 1, 1)[2])
    names = (*range(slots),) if slots <= 6 else (0, 1, 2, 3, "…", slots - 1)
    return Explanation(
        title="Ring",
        detail=counted(slots, "slot"),
        tables=(CellTable((tuple(map(str, names)),), (0, 0)),),
        lines=(
            f"A slot holds data {format_shape(data)} and labels {format_shape(labels)}.",
            f"{slots:,} × {values // slots:,} values = {format_bytes(values * BYTES_PER_VALUE)}, "
            "allocated at set-up",
        ),
        remarks=(f"A pass fills {filled}; the oldest is overwritten from pass {slots // filled + 1:,} on.",),
    )
