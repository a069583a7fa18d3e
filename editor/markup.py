"""Escapes a file's text for Qt, which treats labels and tooltips as HTML."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from editor.theme import theme
from params.net.captions import layer_caption
from params.net.checks.problems import Problem
from params.net.frozen import is_frozen
from params.net.snapshot import Snapshot
from params.schema.fields import Field, Message
from params.schema.layer_type import LayerType
from params.schema.reference import facts
from params.syntax.literals import printable

_MAX_LENGTH = 2_000
_MAX_CHOICES = 9


def plain(text: str) -> str:
    """The text as one printable line, truncated to a length that a widget can lay out."""
    return printable(text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH] + "…")


def html(text: str) -> str:
    return escape(plain(text))


def menu_text(text: str) -> str:
    return plain(text).replace("&", "&&")


def tooltip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return f"<qt>{html(text)}</qt>"


def coloured(text: str, colour: str) -> str:
    return f"<span style='color:{colour}'>{html(text)}</span>"


def plain_label(text: str = "", *, muted: bool = False, wrap: bool = False) -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setProperty("muted", muted)
    label.setWordWrap(wrap)
    return label


def field_html(field: Field, message: Message, *more_facts: str) -> str:
    """What a field does, with its type, range, defaults and choices."""
    parts = [
        f"<b>{html(field.key)}</b><br>{html(field.description)}<br>",
        coloured(" · ".join([*facts(field, message), *more_facts]), theme().muted),
    ]
    if len(field.options) <= _MAX_CHOICES:
        parts += (
            f"<br><b>{html(option.spellings[0])}</b>: {html(option.description)}"
            for option in field.options
            if option.description
        )
    return "".join(parts)


def type_html(kind: LayerType) -> str:
    return f"<b>{html(kind.name)}</b><br>{html(kind.description)}"


def layer_tooltip(snapshot: Snapshot, index: int, problems: list[Problem]) -> str:
    layer = snapshot.layers[index]
    excluded = ""
    if not snapshot.outcomes[index]:
        excluded = coloured(f"Not included in the {snapshot.state.phase.name} phase.", theme().muted)
    messages = [coloured(p.message, theme().severity(p.severity)) for p in problems if p.layer == index][:4]
    lines = (
        f"<b>{html(layer.name)}</b> {html(layer.type_name)}",
        html(layer_caption(layer)),
        coloured("Frozen: training leaves it as it is.", theme().muted) if is_frozen(snapshot, index) else "",
        excluded,
        *messages,
    )
    return f"<qt>{'<br>'.join(filter(None, lines))}</qt>"
