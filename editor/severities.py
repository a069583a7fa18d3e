"""Which layers and blocks are marked as having an error or a warning."""

from collections.abc import Iterable, Mapping

from params.net.checks.problems import Problem
from params.schema.findings import Severity


def severity_by_layer(problems: Iterable[Problem]) -> dict[int, Severity]:
    """The highest severity among each layer's errors and warnings."""
    worst: dict[int, Severity] = {}
    for problem in problems:
        if (
            problem.layer is not None
            and problem.severity is not Severity.NOTE
            and worst.get(problem.layer) is not Severity.ERROR
        ):
            worst[problem.layer] = problem.severity
    return worst


def worst_within(layers: range, severities: Mapping[int, Severity]) -> Severity | None:
    """The highest severity among the layers of a block."""
    candidates = layers if len(layers) < len(severities) else severities
    found = {severities[layer] for layer in candidates if layer in layers and layer in severities}
    return Severity.ERROR if Severity.ERROR in found else next(iter(found), None)
