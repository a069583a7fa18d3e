"""Converts between a file's text and the text that the widget shows for it.

An *offset* counts the file's characters. A *position* counts the widget's UTF-16 units, in which CRLF is one.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from params.syntax.document import LINE_END
from params.syntax.edits import TextEdit, apply_edits, difference

# Qt lays a whole line out again at every key, so a longer one is shown as several rows.
MAX_ROW_LENGTH = 500

_LENGTH_DIFFERS = re.compile("\r\n|[\U00010000-\U0010ffff]")
_INVISIBLE = "\u200b\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff"
_UNPRINTABLE = re.compile(
    f"[\x00-\x08\x0b-\x1f\x7f-\xa0{_INVISIBLE}\ud800-\udfff\ufdd0\ufdd1\ufffc\ufffe\uffff]"
)


def utf16_length(text: str) -> int:
    """The length of a text in the widget: UTF-16 units, with CRLF as one."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2 - text.count("\r\n")


def _placeholder(match: re.Match[str]) -> str:
    character = match[0]
    if character < " ":
        return chr(ord("␀") + ord(character))
    if character == "\xa0":
        return "␣"
    return "◌" if character < "\ud800" or character == "\ufeff" else "\ufffd"


def _pieces(text: str) -> Iterator[str]:
    """Short runs of whole lines, or parts of a line that is too long."""
    start = 0
    while (limit := start + MAX_ROW_LENGTH) < len(text):
        last = max(text.rfind("\n", start, limit), text.rfind("\r", start, limit))
        if last < 0:
            last = text.rfind(" ", limit - MAX_ROW_LENGTH // 2, limit)
        if last < 0:
            end = limit
        elif text.startswith("\r\n", last):
            end = last + 2
        else:
            end = last + 1
        yield text[start:end]
        start = end
    if start < len(text) or not text:
        yield text[start:]


def _shown(piece: str, is_last: bool) -> str:
    text = _UNPRINTABLE.sub(_placeholder, piece.replace("\r\n", "\n").replace("\r", "\n"))
    return text if is_last or text.endswith("\n") else text + "\n"


def _line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


class OffsetMap:
    """Maps offsets in a file to positions in the widget, and back.

    The widget shows line ends as LF, unprintable characters as symbols, and a very long line as several. The
    text is kept in pieces, so that neither a look-up nor an edit has to read all of it.
    """

    def __init__(self, text: str = "") -> None:
        self._pieces: list[str] = []
        self._shown: list[str] = []
        self._units: list[int] = []
        self._line_ends: list[int] = []
        self._store(slice(0, 0), text)

    @property
    def shown(self) -> str:
        return "".join(self._shown)

    @property
    def length(self) -> int:
        """The length of the widget's text, in positions."""
        return self._positions[-1]

    @property
    def line_count(self) -> int:
        return self._lines[-1]

    def edit(self, edit: TextEdit) -> TextEdit | None:
        """Make an edit, and return what the widget must do to follow, in positions."""
        first, last = max(self._piece_at(edit.start) - 1, 0), self._piece_at(edit.end) + 2
        old = "".join(self._shown[first:last])
        text = apply_edits("".join(self._pieces[first:last]), [edit.shifted(-self._offsets[first])])
        for change in difference(old, self._store(slice(first, last), text)):
            start = self._positions[first] + utf16_length(old[: change.start])
            return TextEdit(start, start + utf16_length(old[change.start : change.end]), change.text)
        return None

    def position(self, offset: int) -> int:
        index = self._piece_at(offset)
        return self._positions[index] + utf16_length(self._pieces[index][: offset - self._offsets[index]])

    def offset(self, position: int) -> int:
        index = min(bisect_right(self._positions, position), len(self._pieces)) - 1
        piece, within = self._pieces[index], position - self._positions[index]
        for match in _LENGTH_DIFFERS.finditer(piece):
            if match.start() >= within:
                break
            within += 1 if match[0] == "\r\n" else -1
        return self._offsets[index] + min(within, len(piece))

    def line_at(self, offset: int) -> int:
        """The number of the line that holds `offset`, counted from 1."""
        index = self._piece_at(offset)
        return self._lines[index] + _line_ends(self._pieces[index][: offset - self._offsets[index]])

    def line_start(self, line: int) -> int:
        line = min(line, self.line_count)
        if line <= 1:
            return 0
        index = bisect_right(self._lines, line - 1) - 1
        ends = [match.end() for match in LINE_END.finditer(self._pieces[index])]
        return self._offsets[index] + ends[line - 1 - self._lines[index]]

    def _piece_at(self, offset: int) -> int:
        return min(bisect_right(self._offsets, offset), len(self._pieces)) - 1

    def _store(self, replaced: slice, text: str) -> str:
        pieces = list(_pieces(text))
        last = len(pieces) - 1 if replaced.stop >= len(self._pieces) else None
        shown = [_shown(piece, index == last) for index, piece in enumerate(pieces)]
        self._pieces[replaced] = pieces
        self._shown[replaced] = shown
        self._units[replaced] = map(utf16_length, shown)
        self._line_ends[replaced] = map(_line_ends, pieces)
        self._offsets = list(accumulate(map(len, self._pieces), initial=0))
        self._positions = list(accumulate(self._units, initial=0))
        self._lines = list(accumulate(self._line_ends, initial=1))
        return "".join(shown)
