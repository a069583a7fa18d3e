"""The parsed form of a text. Offsets count from the start of the top-level item that holds them."""

from collections.abc import Iterator

from msgspec import Struct


class Entry(Struct, frozen=True, gc=False):
    """`key: literal`, `key { children }` or `key: [children]`.

    The children of a list bear the list's key, and start where their values start.
    """

    key: str
    start: int
    value_start: int
    end: int
    literal: str | None  # as spelt, and empty where the value is missing; None for a block or list
    children: tuple["Entry", ...] = ()
    is_list: bool = False

    @property
    def is_block(self) -> bool:
        return self.literal is None and not self.is_list

    def values(self) -> tuple["Entry", ...]:
        """The elements of a list, or else the entry itself."""
        return self.children if self.is_list else (self,)

    def walk(self) -> Iterator["Entry"]:
        """This entry and all its descendants, in the order of the text."""
        yield self
        for child in self.children:
            yield from child.walk()


class SyntaxProblem(Struct, frozen=True, gc=False):
    """A place where the text breaks protobuf's text format."""

    code: str
    message: str
    start: int
    end: int
    repair: str | None = None  # text to replace the span with
    damaging: bool = False  # entries may have been lost or put in the wrong block


class Item(Struct, frozen=True, gc=False, eq=False):
    """One top-level entry, such as a layer, with the whitespace and comments before it.

    Items are the unit of reparsing. A document's last item holds its trailing text and has no entry.
    """

    text: str
    entry: Entry | None
    syntax_problems: tuple[SyntaxProblem, ...] = ()
