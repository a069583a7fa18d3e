"""The tooltip of a block, in the graph and in the lists."""

from editor.folding import Folding
from editor.markup import coloured, html
from editor.session import Session
from editor.theme import theme
from params.net.blocks.block import Block
from params.net.measures import Measure
from params.schema.findings import Severity
from params.wording import counted


def block_tooltip(session: Session, block: Block, hint: str = "") -> str:
    snapshot, costs = session.snapshot, Folding.of(session).costs(block)
    first, last = (snapshot.layers[end].name for end in (block.layers[0], block.layers[-1]))
    amounts = ((measure, getattr(costs, measure.value, None)) for measure in Measure)
    problems = (p for p in session.problems if p.layer is not None and p.severity is not Severity.NOTE)
    hidden = (problem for problem in problems if problem.layer in block.layers)
    lines = (
        f"<b>{html(block.title)}</b> {block.description}",
        html(f"{counted(block.layer_count(snapshot), 'layer')}, from {first} to {last}"),
        *(f"{measure.title}: {measure.format(amount)}" for measure, amount in amounts if amount),
        *[coloured(problem.message, theme().severity(problem.severity)) for problem in hidden][:4],
        coloured(hint, theme().muted) if hint else "",
    )
    return f"<qt>{'<br>'.join(filter(None, lines))}</qt>"
