"""What a layer type can add to its preview. The functions are in `compute.preview.layers`.

Every hook is optional. Without any, a layer shows its inputs, its output and their histogram; an element-wise
type also shows its curve, and a vector its largest values.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct

from compute.job import LayerResult
from compute.preview.card_context import CardContext, Composition
from compute.preview.cards import Box, Card, Explanation, Role, Scale
from compute.preview.request import ViewOptions
from compute.preview.slicing import TensorSlice
from compute.registry import Hook
from params.net.layer import Layer


class Cell(Struct, frozen=True):
    """The selected cell of a layer's first top."""

    item: int
    channel: int
    row: int
    column: int
    value: float

    @property
    def title(self) -> str:
        return f"Output cell ({self.row}, {self.column})"


class InputWindow(Struct, frozen=True):
    """The part of the first bottom that an output cell is computed from."""

    box: Box
    channel: int | None = None  # the input channel to show, where it is not the output's
    region: Box | None = None  # the part of the input that a close-up shows
    output_region: Box | None = None  # and the part of the output
    covered: Box | None = None  # the part that any window reads; the rest is shaded


class LayerView(Struct, frozen=True):
    """A layer's result, and the part of it that is on show."""

    context: CardContext
    result: LayerResult
    options: ViewOptions
    inputs: Sequence[TensorSlice]
    top: TensorSlice
    cell: Cell | None  # None unless the first top is on show, and it and the first bottom are images

    @property
    def description(self) -> str:
        """What the layer's type does, in a sentence or two."""
        return self.result.layer.traits.description.replace("`", "")


class InnerView(Struct, frozen=True):
    """One more entry in the list of what to show. Its `cards` may read `LayerResult.extras`."""

    title: str
    cards: Callable[[CardContext, LayerResult, ViewOptions], Composition]


# The window to outline on the input.
input_window = Hook[Callable[[LayerResult, Cell], InputWindow | None]]()
# The arithmetic that gives the selected cell.
cell_explanation = Hook[Callable[[LayerResult, Cell], Explanation | None]]()
# Given the usual cards, returns those to show. It may add, change or drop any, and finds them by their role.
custom_cards = Hook[Callable[[LayerView, Sequence[Card]], Sequence[Card]]]()
# Adjusts the colour scale that the input and the output share, given the range of both.
shared_scale = Hook[Callable[[Scale], Scale]]()
# Whether the hooks above read `LayerResult.extras`, which a forward function keeps only on request.
needs_extras = Hook[Callable[[Layer], bool]]()
# A view of values inside the layer, such as an LSTM's gates.
inner_view = Hook[Callable[[Layer], InnerView]]()
# For a type without a forward function: why it can have none, as the first clause of a sentence.
why_not_computed = Hook[Callable[[Layer], str]]()


def with_details(cards: Sequence[Card], *details: Card) -> list[Card]:
    """For `custom_cards`: put these cards right after the output, in place of the usual detail."""
    others = [card for card in cards if card.role is not Role.DETAIL]
    after_output = [card.role for card in others].index(Role.OUTPUT) + 1
    return [*others[:after_output], *details, *others[after_output:]]
