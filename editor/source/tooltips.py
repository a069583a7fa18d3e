"""The source pane's tooltips."""

from collections.abc import Sequence

from editor.markup import coloured, field_html, html, type_html
from editor.source.cursor_context import context_at
from editor.source.suggestions import candidates
from editor.theme import theme
from params.net.checks.problems import Problem
from params.net.snapshot import Snapshot

_MAX_PROBLEMS = 5
_WIDTH = 360


def tooltip_html(parts: Sequence[str]) -> str:
    """The parts as one tooltip of a fixed width. Qt would wrap it into a narrow column."""
    return f"<table width={_WIDTH}><tr><td>{'<hr>'.join(parts)}</td></tr></table>" if parts else ""


def problems_html(problems: Sequence[Problem]) -> list[str]:
    parts = []
    for problem in problems[:_MAX_PROBLEMS]:
        heading = coloured(f"{problem.severity.name.capitalize()}:", theme().severity(problem.severity))
        part = f"<b>{heading}</b> {html(problem.message)}"
        if problem.fixes:
            part += "<br>" + coloured(f"Right-click to fix: {problem.fixes[0].title}", theme().muted)
        parts.append(part)
    return parts


def word_html(snapshot: Snapshot, offset: int) -> list[str]:
    """The description of the key, choice, type or blob whose character is at `offset`, if there is one."""
    context = context_at(snapshot, offset + 1)
    if context is None or not context.start <= offset < context.end:
        return []
    word = snapshot.text[context.start : context.end].strip("\"'")
    field, layer = context.field, context.layer
    if field and field.key == "type" and layer is not None and (kind := snapshot.layers[layer].type):
        return [type_html(kind)]
    if field and field.key != "top":
        for suggestion in candidates(snapshot, context, word.lower()):
            if suggestion.word == word:
                return [suggestion.describe()]
    field = field or context.message.by_key.get(word)
    return [field_html(field, context.message)] if field else []
