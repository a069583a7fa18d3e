"""What the composers of cards share."""

from collections.abc import Sequence

from msgspec import Struct

from compute.arrays import Array
from compute.device import Device
from compute.inputs.memo import Memo
from compute.preview.cards import Card, Extents, Scale
from compute.preview.pictures import picture
from compute.preview.slicing import Sliced
from compute.preview.statistics import Statistics, statistics
from params.net.shape_context import LayerInference


class Composition(Struct, frozen=True):
    cards: Sequence[Card]
    extents: Extents
    tensor: Array  # the one to pin or export


class CardContext(Struct, frozen=True):
    device: Device
    memo: Memo
    stated: LayerInference | None = None  # the layer with the sizes that the file gives it

    def statistics(self, tensor: Array) -> Statistics:
        return self.memo.derive(statistics, tensor, self.device)

    def picture(self, title: str, sliced: Sliced, scale: Scale) -> Card:
        return picture(title, sliced, scale, self.statistics(sliced.tensor).footers)
