"""One tolerant parser for protobuf's text format and MyCaffe's looser one.

It finds structure only: what a literal means is for the dialect to say. Whatever the text, the
items that it returns join to exactly that text.
"""

import re

from params.syntax.gaps import GAP, GAP_BEFORE_VALUE, MOST_FLAWS, gap_flaws
from params.syntax.tree import Entry, Item, SyntaxProblem

MAX_DEPTH = 100

_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
_QUOTED = r""""(?:[^"\\\r\n]++|\\[^\r\n])*+"|'(?:[^'\\\r\n]++|\\[^\r\n])*+'"""
_STRINGS = rf"(?:{_QUOTED})(?:{GAP}(?:{_QUOTED}))*+"
_WORD = rf"(?:-{GAP})?[A-Za-z0-9_.+-]++"
# A separator ends a word only where protobuf could go on after it: `0,5` is one literal.
_WORD_END = rf"(?=[\s#}}>\u200b\ufeff]|/[/*]|\Z|[,;](?:[\s#}}>]|\Z|{_NAME}\s*[:{{<]))"
_CURLY = r"[“”„‘’][^\r\n]*?[“”‘’\"']"
_UNCLOSED = r""""[^"\r\n]*+"|["'][^\r\n{}]*[^\s{}]|["']"""
_BRACED_NUMBERS = r"\{[0-9,-]++\}"  # MyCaffe's ignore_labels
_LOOSE = r"[^\s#{}<\[,;:=][^\s#}]*+"
_NEXT_KEY = rf"{_NAME}(?:\s*:(?:\s|\Z|\")|\s*\{{)"
# Each pattern for a usual form changes nothing, but is matched sooner.
_USUAL = r""""[^"\\\r\n]*+"(?=\s++[\w}])|[0-9]++(?=\s)|[A-Za-z0-9_.]++(?=\s++[\w}])"""
_LITERAL = (
    rf"{_USUAL}|{_STRINGS}"
    rf"|(?!{_NEXT_KEY})(?:{_WORD}{_WORD_END}|{_CURLY}|{_UNCLOSED}|{_BRACED_NUMBERS}|{_LOOSE})"
)

_KEY, _SCALAR, _OPENER, _CLOSER, _SEPARATOR = range(1, 6)
_BEFORE_SCALAR = rf"(?:: (?![\s#\u200b\ufeff])|(?! \{{){GAP}:{GAP_BEFORE_VALUE})"
_BEFORE_OPENER = rf"(?: (?=\{{)|{GAP}:?{GAP})"
_STEP = re.compile(
    rf"{GAP}(?:({_NAME}|\[[\w./]+\])(?:{_BEFORE_SCALAR}({_LITERAL})|{_BEFORE_OPENER}([{{<\[])|)|([}}>])|([,;])|)"
)
_ELEMENT = re.compile(rf"{GAP}(?:(\])|(,)|([{{<])|(?!{_NEXT_KEY})({_STRINGS}|{_WORD}|{_CURLY}))?")
_TRAILING_SEPARATOR = re.compile(rf"{GAP}[,;]")
_COLON = re.compile(rf"{GAP}:")
_VALUE_WITHOUT_COLON = re.compile(rf"([ \t]*[=：][ \t]*|[ \t]+)({_LITERAL})")
_NEXT_INDENT = re.compile(r"[ \t]*(?:#[^\r\n]*)?\s*[\r\n]([ \t]*)[A-Za-z_]")
_JUNK = re.compile(rf"""(?:{_QUOTED}|[^\r\n#{{}}"']++)*+[^\r\n#{{}}]*+""")
_END_OF_ENTRY = re.compile(r"[ \t]*+(?:[\r\n#}]|\Z)")
_JUNK_FOR_VALUE = re.compile(rf"[ \t]*+[,;:=](?:[ \t]*+(?:{_QUOTED}|[-+.0-9]++))?")
_CLOSERS = {"{": "}", "<": ">"}

# These blocks never hold a layer, so the start of one shows that they were left open.
_RECOVERING = {
    "layer": ("layer", "layers"),
    "layers": ("layer", "layers"),
    "input_shape": ("layer", "layers"),
    "state": ("layer", "layers"),
    "item": ("item",),
}


def parse_item(text: str, start: int) -> Item:
    """The item that begins at `start`."""
    parser = _Parser(text, start)
    try:
        entries, end = parser.entries(start, "", 0)
    except _GivenUp as stop:
        message, at = f"{stop.reason}, so the rest of the file was not read.", stop.at - start
        return Item(
            text[start:],
            None,
            (*parser.syntax_problems[:1], SyntaxProblem(stop.code, message, at, at + 1, None, True)),
        )
    entry = entries[0] if entries else None
    if entry is not None and (separator := _TRAILING_SEPARATOR.match(text, end)):
        end = separator.end()
    own_text = text[start:end]
    return Item(own_text, entry, tuple(parser.syntax_problems + gap_flaws(own_text, entry)))


class _GivenUp(Exception):
    def __init__(self, code: str, reason: str, at: int) -> None:
        self.code, self.reason, self.at = code, reason, at


class _Parser:
    __slots__ = ("base", "layer_depth", "left_open", "syntax_problems", "text", "top_key")

    def __init__(self, text: str, base: int) -> None:
        self.text = text
        self.base = base
        self.syntax_problems: list[SyntaxProblem] = []
        self.top_key = ""
        self.layer_depth = 1  # 2 where the layers are written as a list
        self.left_open = False

    def entries(self, position: int, closer: str, depth: int) -> tuple[list[Entry], int]:
        """Read up to and including `closer`; at depth 0, read one entry."""
        if depth > MAX_DEPTH:
            raise _GivenUp("too-deep", f"Blocks are nested more than {MAX_DEPTH} deep", position - 1)
        text, base, step = self.text, self.base, _STEP.match
        found: list[Entry] = []
        separated = -1
        while True:
            match = step(text, position)
            assert match is not None
            kind = match.lastindex
            if kind == _SCALAR:
                literal, position = match[_SCALAR], match.end()
                end = position - base
                found.append(Entry(match[_KEY], match.start(_KEY) - base, end - len(literal), end, literal))
            elif kind == _CLOSER and depth:
                position = match.end()
                if match[_CLOSER] != closer:
                    message = f"This block must be closed with '{closer}'."
                    self._flaw("wrong-bracket", message, position - 1, position, closer)
                return found, position
            elif kind == _OPENER:
                key, opener = match[_KEY], match[_OPENER]
                if not depth:
                    self.top_key, self.layer_depth = key, 1 + (opener == "[")
                elif key in _RECOVERING.get(self.top_key, ()) and not self._is_v0_layer(key, depth):
                    self.left_open = True
                    return found, position
                found.append(self._nested(key, match.start(_KEY), match.end(), opener, depth))
                position = found[-1].end + base
            elif kind == _SEPARATOR and found and separated != len(found):
                separated, position = len(found), match.end()
            elif kind == _KEY:
                found.append(self._lone_key(match[_KEY], *match.span(_KEY), depth))
                position = found[-1].end + base
            elif kind is None and match.end() == len(text):
                self.left_open = True
                return found, position if depth else len(text)
            else:
                position = self._skip_junk(match.end() if kind is None else match.end() - 1, depth)
            if found and not depth:
                return found, position

    def _is_v0_layer(self, key: str, depth: int) -> bool:
        return depth == self.layer_depth and key == "layer" and self.top_key == "layers"

    def _nested(self, key: str, start: int, inside: int, opener: str, depth: int) -> Entry:
        if opener == "[":
            children, end = self._elements(key, inside, depth + 1)
            if any(child.literal for child in children) and not _COLON.match(self.text, start + len(key)):
                self._flaw("missing-colon", f"A colon must follow {key}.", start, start + len(key), f"{key}:")
        else:
            children, end = self.entries(inside, _CLOSERS[opener], depth + 1)
        if self.left_open and not depth:
            self.left_open = False
            self._report_left_open(key, start, inside)
        base = self.base
        return Entry(key, start - base, inside - 1 - base, end - base, None, tuple(children), opener == "[")

    def _report_left_open(self, key: str, start: int, inside: int) -> None:
        if (
            self.syntax_problems and self.syntax_problems[-1].code == "missing-brace"
        ):  # so that was a wrong guess
            at = self.base + self.syntax_problems.pop().start
            self._flaw("no-value", "A colon and a value, or a block, must follow here.", at, at, None, True)
        else:
            message = f"This {key} block is never closed: a '}}' is missing."
            self._flaw("unclosed-block", message, start, inside, damaging=True)

    def _elements(self, key: str, position: int, depth: int) -> tuple[list[Entry], int]:
        opened = position - 1
        found: list[Entry] = []
        comma = None
        while (match := _ELEMENT.match(self.text, position)) and (kind := match.lastindex):
            start, end = match.span(kind)
            if kind == 1:
                if comma is not None:
                    self._flaw("stray-comma", "A list cannot end with a comma.", comma, comma + 1, "")
                return found, end
            if kind == 2:
                if comma is not None or not found:
                    self._flaw("stray-comma", "A value is missing before this comma.", start, end, "")
                else:
                    comma = start
                position = end
                continue
            if found and comma is None:
                self._flaw(
                    "missing-comma", "The values of a list need commas between them.", position, position, ","
                )
            if kind == 3:
                found.append(self._nested(key, start, end, match[kind], depth))
            else:
                found.append(Entry(key, start - self.base, start - self.base, end - self.base, match[kind]))
            position, comma = found[-1].end + self.base, None
        self._flaw(
            "unclosed-list", "This list is never closed: a ']' is missing.", opened, opened + 1, damaging=True
        )
        return found, position

    def _lone_key(self, key: str, start: int, end: int, depth: int) -> Entry:
        """A key that neither `: value` nor a block follows."""
        text, base = self.text, self.base
        if colon := _COLON.match(text, end):
            end = colon.end()
            self._flaw("no-value", f"{key} has no value.", start, end, damaging=True)
            if junk := _JUNK_FOR_VALUE.match(text, end):
                end = junk.end()
        elif value := _VALUE_WITHOUT_COLON.match(text, end):
            if value[1].strip() or _END_OF_ENTRY.match(text, value.end()):
                self._flaw("missing-colon", f"A colon must follow {key}.", end, value.start(2), ": ")
                return Entry(key, start - base, value.start(2) - base, value.end() - base, value[2])
            end = self._skip_junk(start, depth)
        elif self._next_line_is_deeper(start, end):
            self._flaw("missing-brace", f"A '{{' must follow {key}.", end, end, " {")
            self.top_key = self.top_key or key
            return self._nested(key, start, end, "{", depth)
        else:
            self._flaw("no-value", f"{key} needs a colon and a value, or a block.", start, end, damaging=True)
        return Entry(key, start - base, end - base, end - base, "")

    def _next_line_is_deeper(self, start: int, end: int) -> bool:
        before = self.text[max(self.base, start - 200) : start]
        following = _NEXT_INDENT.match(self.text, end)
        return following is not None and len(following[1]) > len(before) - len(before.rstrip(" \t"))

    def _skip_junk(self, start: int, depth: int) -> int:
        character = self.text[start]
        if character == "{":
            self._flaw("unexpected-text", "This block has no name.", start, start + 1, damaging=True)
            return self.entries(start + 1, "}", depth + 1)[1]
        if character in "}>":
            self._flaw("stray-brace", f"This '{character}' closes nothing.", start, start + 1, "", True)
            return start + 1
        if character in ",;，；":
            self._flaw("stray-comma", f"This '{character}' cannot stand here.", start, start + 1, "")
            return start + 1
        junk = _JUNK.match(self.text, start)
        assert junk is not None
        shown = junk[0].rstrip() or character
        message = f"A key was expected here, not '{shown[:30]}{'…' * (len(shown) > 30)}'."
        self._flaw("unexpected-text", message, start, start + len(shown), damaging=True)
        return start + len(shown)

    def _flaw(
        self, code: str, message: str, start: int, end: int, repair: str | None = None, damaging: bool = False
    ) -> None:
        if len(self.syntax_problems) == MOST_FLAWS:
            raise _GivenUp("too-many-faults", f"There are more than {MOST_FLAWS} faults in a row", start)
        self.syntax_problems.append(
            SyntaxProblem(code, message, start - self.base, end - self.base, repair, damaging)
        )
