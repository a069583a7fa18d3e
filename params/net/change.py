"""A change to a file, as the functions of `params.rewrites` return it and `Snapshot.apply` takes it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from params.net.weight_operations import WeightOperation
from params.schema.dialect import Dialect
from params.syntax.edits import TextEdit
from params.wording import counted


class Rewrite(Struct, frozen=True):
    """Text edits that belong together as one undo step, with what a caller needs to apply and report them."""

    title: str
    edits: Sequence[TextEdit]
    selection: tuple[int, ...] | None = None  # the layers to select afterwards, by their new indices
    notes: tuple[str, ...] = ()  # what the user should be told
    dialect: Dialect | None = None  # the dialect to read the result in, if the change switches it
    weight_operations: tuple[WeightOperation, ...] = ()  # what makes trained weights fit the result

    def __iter__(self) -> Iterator[TextEdit]:
        """Its edits, so that it can stand wherever plain edits are taken."""
        return iter(self.edits)

    def with_weights(self, *operations: WeightOperation) -> "Rewrite":
        """The same change, with further operations on the weights."""
        return replace(self, weight_operations=(*self.weight_operations, *operations))

    def __repr__(self) -> str:
        return f"<Rewrite {self.title!r}: {counted(len(self.edits), 'edit')}>"
