"""Checks of what only MyCaffe refuses, apart from those in the shape rules and in reading."""

import re
from collections.abc import Iterator

from params.net.analysis import Analysis
from params.net.checks.registry import LayerFinding, net_check, text_check
from params.net.inference import infer
from params.net.parsed_net import ParsedNet
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix, Severity
from params.syntax.edits import TextEdit

_NAMES = {"\v": "vertical tab", "\f": "form feed", "\ufeff": "byte order mark"}
_STRAY = re.compile(r"#[^\r\n]*|([\v\f]|(?!\A)\ufeff)")
_JOINING_RETURNS = re.compile(r"(?<=[^ \t\r\n])\r++(?=[^ \t\n])")


def _syntax_error(message: str, span: tuple[int, int], title: str, replacement: str) -> Finding:
    fix = Fix(title, True, (TextEdit(*span, replacement),))
    return Finding(Severity.ERROR, "mycaffe-syntax", message, (), span, (fix,))


@text_check
def stray_characters(net: ParsedNet) -> Iterator[Finding]:
    """MyCaffe splits its text at spaces, tabs and line feeds only."""
    text = net.document.text
    if net.schema.dialect is not Dialect.MYCAFFE or not any(text.find(stray, 1) > 0 for stray in _NAMES):
        return
    for match in _STRAY.finditer(text):
        if match[1]:
            message = f"MyCaffe takes this {_NAMES[match[1]]} for part of a word."
            yield _syntax_error(message, match.span(), "Replace it with a space", " ")


@text_check
def lone_carriage_returns(net: ParsedNet) -> Iterator[Finding]:
    """Stripping comments rewrites every line end, so these are harmless in a file with a # anywhere."""
    text = net.document.text
    if net.schema.dialect is not Dialect.MYCAFFE or "#" in text or text.count("\r") == text.count("\r\n"):
        return
    if joints := [match.span() for match in _JOINING_RETURNS.finditer(text)]:
        message = "MyCaffe does not end a line at a lone carriage return, so it joins the words around it."
        fix = Fix("End these lines with CRLF", True, tuple(TextEdit(end, end, "\n") for _, end in joints))
        yield Finding(Severity.ERROR, "mycaffe-syntax", message, (), joints[0], (fix,))


@net_check
def types_of_excluded_layers(analysis: Analysis) -> Iterator[LayerFinding]:
    """MyCaffe reads every layer's type before it looks at the rules that leave layers out."""
    schema = analysis.contents.schema
    if schema.dialect is not Dialect.MYCAFFE:
        return
    for index in analysis.layer_index.with_rules:
        layer = analysis.layers[index]
        if analysis.outcomes[index] is None and schema.layer_type(layer.parameter.type) is None:
            findings = infer(layer, (None,) * len(layer.bottoms), analysis.state.phase).findings
            yield from ((index, finding) for finding in findings if finding.code == "unknown-type")
