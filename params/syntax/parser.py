"""An error-tolerant parser for protobuf's text format and MyCaffe's variant of it.

It finds only the structure; `literals` interprets values. For any input, the texts of the items join to
exactly that input.
"""

import re

from params.syntax.gaps import GAP, GAP_BEFORE_VALUE, MAX_SYNTAX_PROBLEMS, gap_problems
from params.syntax.number_runs import RUN_CHECK_INTERVAL, keyed_numbers, listed_numbers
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
_BARE_TEXT = r"[^\s#{}<\[,;:=][^\s#}]*+"
_BRACED_PLACEHOLDER = r"\$\{[^{}\r\n]*+\}|\{\{[^{}\r\n]*+\}\}"  # in a template; its braces close nothing
_NEXT_KEY = rf"{_NAME}(?:\s*:(?:\s|\Z|\")|\s*\{{)"
_LITERAL = (
    rf"{_STRINGS}|{_BRACED_PLACEHOLDER}"
    rf"|(?!{_NEXT_KEY})(?:{_WORD}{_WORD_END}|{_CURLY}|{_UNCLOSED}|{_BRACED_NUMBERS}|{_BARE_TEXT})"
)

_KEY, _SCALAR, _OPENER, _CLOSER, _SEPARATOR = range(1, 6)  # the groups of _TOKEN and _PLAIN_TOKEN
_LIST_END, _COMMA, _ELEMENT_OPENER = range(1, 4)  # the groups of _ELEMENT

# The tokens as nearly all files write them. Wherever this matches, _TOKEN matches the same, but that is
# slower to run and takes many times as long to compile.
_PLAIN_GAP = r"[ \t\r\n]*+(?>(?=#)(?:#[^\r\n]*+[ \t\r\n]*+)++|)"
_PLAIN_LITERAL = r""""[^"\\\r\n]*+"|'[^'\\\r\n]*+'|-?[A-Za-z0-9_.][A-Za-z0-9_.+-]*+"""
_PLAIN_TOKEN = re.compile(
    rf"{_PLAIN_GAP}(?:({_NAME})(?:[ \t]*+:[ \t]*+({_PLAIN_LITERAL})(?={_PLAIN_GAP}(?:[A-Za-z_}}]|\Z))"
    r"|:?[ \t\r\n]*+(\{)(?=[ \t\r\n#A-Za-z_}]))|(\})|\Z)"
)
_PLAIN_ITEM_END = re.compile(rf"{_PLAIN_GAP}(?:[A-Za-z_]|\Z)")

# Most files need none of these, so `_match` compiles them on first use.
_TOKEN = (
    rf"{GAP}(?:({_NAME}|\[[\w./]+\])(?:{GAP}:{GAP_BEFORE_VALUE}({_LITERAL})|{GAP}:?{GAP}([{{<\[])|)"
    r"|([}>])|([,;])|)"
)
_TRAILING_SEPARATOR = rf"{GAP}[,;]"
_ELEMENT = rf"{GAP}(?:(\])|(,)|([{{<])|(?!{_NEXT_KEY})({_STRINGS}|{_WORD}|{_CURLY}))?"
_COLON = rf"{GAP}:"
_VALUE_WITHOUT_COLON = rf"([ \t]*[=：][ \t]*|[ \t]+)({_LITERAL})"
_NEXT_INDENT = r"[ \t]*(?:#[^\r\n]*)?\s*[\r\n]([ \t]*)[A-Za-z_]"
_JUNK = rf"""(?:{_QUOTED}|[^\r\n#{{}}"']++)*+[^\r\n#{{}}]*+"""
_END_OF_ENTRY = r"[ \t]*+(?:[\r\n#}]|\Z)"
_JUNK_FOR_VALUE = rf"[ \t]*+[,;:=](?:[ \t]*+(?:{_QUOTED}|[-+.0-9]++))?"
_CLOSERS = {"{": "}", "<": ">"}

# By top-level key: keys that cannot occur inside that block, and so show that its '}' is missing.
_RECOVERY_KEYS = {
    "layer": ("layer", "layers"),
    "layers": ("layer", "layers"),
    "input_shape": ("layer", "layers"),
    "state": ("layer", "layers"),
    "item": ("item",),
}


def parse_item(text: str, start: int) -> Item:
    """Parse the one top-level item that begins at `start`."""
    parser = _Parser(text, start)
    try:
        entries, end = parser.entries(start, "", 0)
    except _ParseAborted as stop:
        message, at = f"{stop.reason}, so the rest of the file was not read.", stop.at - start
        return Item(
            text[start:],
            None,
            (*parser.syntax_problems[:1], SyntaxProblem(stop.code, message, at, at + 1, None, True)),
        )
    entry = entries[0] if entries else None
    may_have_separator = entry is not None and not _PLAIN_ITEM_END.match(text, end)
    if may_have_separator and (separator := _match(_TRAILING_SEPARATOR, text, end)):
        end = separator.end()
    own_text = text[start:end]
    return Item(own_text, entry, tuple(parser.syntax_problems + gap_problems(own_text, entry)))


def _match(pattern: str, text: str, position: int) -> re.Match[str] | None:
    return re.compile(pattern).match(text, position)


class _ParseAborted(Exception):
    """A limit was reached, so the rest of the text is left unparsed."""

    def __init__(self, code: str, reason: str, at: int) -> None:
        self.code, self.reason, self.at = code, reason, at


class _Parser:
    """A recursive-descent parser for one item. Offsets in its results count from `base`."""

    __slots__ = ("base", "layer_depth", "syntax_problems", "text", "top_key", "unclosed")

    def __init__(self, text: str, base: int) -> None:
        self.text = text
        self.base = base
        self.syntax_problems: list[SyntaxProblem] = []
        self.top_key = ""
        self.layer_depth = 1  # 2 where the layers are written as a list
        self.unclosed = False

    def entries(self, position: int, closer: str, depth: int) -> tuple[list[Entry], int]:
        """Read up to and including `closer`; at depth 0, read one entry."""
        if depth > MAX_DEPTH:
            raise _ParseAborted("too-deep", f"Blocks are nested more than {MAX_DEPTH} deep", position - 1)
        text, base, plain_token = self.text, self.base, _PLAIN_TOKEN.match
        found: list[Entry] = []
        separated = -1
        while True:
            match = plain_token(text, position) or _match(_TOKEN, text, position)
            assert match is not None
            kind = match.lastindex
            if kind == _SCALAR:
                literal, position = match[_SCALAR], match.end()
                end = position - base
                found.append(Entry(match[_KEY], match.start(_KEY) - base, end - len(literal), end, literal))
                if len(found) % RUN_CHECK_INTERVAL == 0:
                    found += keyed_numbers(text, position, base, match[_KEY])
                    position = found[-1].end + base
            elif kind == _CLOSER and depth:
                position = match.end()
                if match[_CLOSER] != closer:
                    message = f"This block must be closed with '{closer}'."
                    self._report("wrong-bracket", message, position - 1, position, closer)
                return found, position
            elif kind == _OPENER:
                key, opener = match[_KEY], match[_OPENER]
                if not depth:
                    self.top_key, self.layer_depth = key, 2 if opener == "[" else 1
                elif key in _RECOVERY_KEYS.get(self.top_key, ()) and not self._is_v0_layer(key, depth):
                    self.unclosed = True
                    return found, position
                found.append(self._nested(key, match.start(_KEY), match.end(), opener, depth))
                position = found[-1].end + base
            elif kind == _SEPARATOR and found and separated != len(found):
                separated, position = len(found), match.end()
            elif kind == _KEY:
                found.append(self._key_without_value(match[_KEY], *match.span(_KEY), depth))
                position = found[-1].end + base
            elif kind is None and match.end() == len(text):
                self.unclosed = True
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
            if any(child.literal for child in children) and not _match(_COLON, self.text, start + len(key)):
                self._report(
                    "missing-colon", f"Expected ':' after {key}.", start, start + len(key), f"{key}:"
                )
        else:
            children, end = self.entries(inside, _CLOSERS[opener], depth + 1)
        if self.unclosed and not depth:
            self.unclosed = False
            self._report_unclosed(key, start, inside)
        base = self.base
        return Entry(key, start - base, inside - 1 - base, end - base, None, tuple(children), opener == "[")

    def _report_unclosed(self, key: str, start: int, inside: int) -> None:
        if self.syntax_problems and self.syntax_problems[-1].code == "missing-brace":
            # No '}' followed, so the key was not the start of a block after all.
            at = self.base + self.syntax_problems.pop().start
            self._report("no-value", "Expected ':' and a value, or a block.", at, at, None, True)
        else:
            message = f"This {key} block is never closed: a '}}' is missing."
            self._report("unclosed-block", message, start, inside, damaging=True)

    def _elements(self, key: str, position: int, depth: int) -> tuple[list[Entry], int]:
        opened = position - 1
        found: list[Entry] = []
        comma = None
        while (match := _match(_ELEMENT, self.text, position)) and (kind := match.lastindex):
            start, end = match.span(kind)
            if kind == _LIST_END:
                if comma is not None:
                    self._report("stray-comma", "A list cannot end with a comma.", comma, comma + 1, "")
                return found, end
            if kind == _COMMA:
                if comma is not None or not found:
                    self._report("stray-comma", "A value is missing before this comma.", start, end, "")
                else:
                    comma = start
                position = end
                continue
            if found and comma is None:
                self._report(
                    "missing-comma", "The values of a list need commas between them.", position, position, ","
                )
            if kind == _ELEMENT_OPENER:
                found.append(self._nested(key, start, end, match[kind], depth))
            else:
                found.append(Entry(key, start - self.base, start - self.base, end - self.base, match[kind]))
            if len(found) % RUN_CHECK_INTERVAL == 0:
                found += listed_numbers(self.text, found[-1].end + self.base, self.base, key)
            position, comma = found[-1].end + self.base, None
        self._report(
            "unclosed-list", "This list is never closed: a ']' is missing.", opened, opened + 1, damaging=True
        )
        return found, position

    def _key_without_value(self, key: str, start: int, end: int, depth: int) -> Entry:
        """A key that neither `: value` nor a block follows."""
        text, base = self.text, self.base
        if colon := _match(_COLON, text, end):
            end = colon.end()
            self._report("no-value", f"{key} has no value.", start, end, damaging=True)
            if junk := _match(_JUNK_FOR_VALUE, text, end):
                end = junk.end()
        elif value := _match(_VALUE_WITHOUT_COLON, text, end):
            if value[1].strip() or _match(_END_OF_ENTRY, text, value.end()):
                self._report("missing-colon", f"Expected ':' after {key}.", end, value.start(2), ": ")
                return Entry(key, start - base, value.start(2) - base, value.end() - base, value[2])
            end = self._skip_junk(start, depth)
        elif self._next_line_is_deeper(start, end):
            self._report("missing-brace", f"Expected '{{' after {key}.", end, end, " {")
            self.top_key = self.top_key or key
            return self._nested(key, start, end, "{", depth)
        else:
            self._report(
                "no-value", f"Expected ':' and a value, or a block, after {key}.", start, end, damaging=True
            )
        return Entry(key, start - base, end - base, end - base, "")

    def _next_line_is_deeper(self, start: int, end: int) -> bool:
        before = self.text[max(self.base, start - 200) : start]
        following = _match(_NEXT_INDENT, self.text, end)
        return following is not None and len(following[1]) > len(before) - len(before.rstrip(" \t"))

    def _skip_junk(self, start: int, depth: int) -> int:
        character = self.text[start]
        if character == "{":
            self._report("unexpected-text", "This block has no name.", start, start + 1, damaging=True)
            return self.entries(start + 1, "}", depth + 1)[1]
        if character in "}>":
            self._report("stray-brace", f"This '{character}' closes nothing.", start, start + 1, "", True)
            return start + 1
        if character in ",;，；":
            self._report("stray-comma", f"Unexpected '{character}'.", start, start + 1, "")
            return start + 1
        junk = _match(_JUNK, self.text, start)
        assert junk is not None
        found = junk[0].rstrip() or character
        excerpt = found if len(found) <= 30 else f"{found[:30]}…"
        message = f"A key was expected here, not '{excerpt}'."
        self._report("unexpected-text", message, start, start + len(found), damaging=True)
        return start + len(found)

    def _report(
        self, code: str, message: str, start: int, end: int, repair: str | None = None, damaging: bool = False
    ) -> None:
        if len(self.syntax_problems) == MAX_SYNTAX_PROBLEMS:
            raise _ParseAborted(
                "too-many-faults", f"There are more than {MAX_SYNTAX_PROBLEMS} syntax errors in a row", start
            )
        self.syntax_problems.append(
            SyntaxProblem(code, message, start - self.base, end - self.base, repair, damaging)
        )
