"""What every function that makes cards is given, and what it gives back."""

from collections.abc import Hashable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import Array, HostArray
from compute.device import Device
from compute.inputs.colour_coding import ColourCoding
from compute.inputs.memo import Memo
from compute.preview.cards import Card, Extents, Role, Scale
from compute.preview.downloads import Download, fetch_together
from compute.preview.pictures import picture
from compute.preview.slicing import TensorSlice
from compute.preview.statistics import Statistics, statistics, survey
from params.net.layer import Layer
from params.net.shape_context import LayerInference


class Composition(Struct, frozen=True):
    """The cards of one view, with the ranges of its pickers."""

    cards: Sequence[Card]
    extents: Extents
    tensor: Array  # the one to pin or export
    channel: int = 0  # the one on show
    cell: tuple[float, float] = (0.5, 0.5)  # likewise


class CardContext(Struct, frozen=True):
    """Makes statistics and pictures of tensors, reusing those of the previous preview."""

    device: Device
    memo: Memo
    stated: LayerInference | None = None  # the layer with the sizes that the file gives it
    saved: Layer | None = None  # the layer as it is in the saved file
    coding: ColourCoding | None = None  # of the image that the layer was given
    selection_key: Hashable = None  # equal from one preview to the next while only settings change

    def statistics(self, tensor: Array) -> Statistics:
        return self.memo.derive(statistics, tensor, self.device, self._survey(tensor))

    def sample(self, tensor: Array) -> HostArray:
        """Evenly spread values. Tensors of one size give those of the same places."""
        return self._survey(tensor).values[0]

    def prefetch(self, slices: Sequence[TensorSlice], *others: Download) -> None:
        """Fetch all that the pictures of these slices need, and other values, with one wait for a GPU."""
        surveys = (self._survey(sliced.tensor) for sliced in slices)
        fetch_together([*(sliced.download for sliced in slices), *surveys, *others])

    def _survey(self, tensor: Array) -> Download:
        return self.memo.derive(survey, tensor, self.device)

    def picture(
        self,
        title: str,
        sliced: TensorSlice,
        scale: Scale,
        role: Role = Role.DETAIL,
        *,
        are_indices: bool = False,
    ) -> Card:
        return replace(
            picture(title, sliced, scale, self.statistics(sliced.tensor).footers, are_indices=are_indices),
            role=role,
        )
