"""The net as a table, for the Summary tab, the summary command and CSV."""

import csv
import io
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from params.net.costs import Costs, format_bytes, format_count, layer_costs, totals
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import count, format_shape, format_shapes
from params.net.snapshot import Snapshot
from params.syntax.literals import printable
from params.wording import counted

_WIDEST_COLUMN = 60


class SummaryRow(Struct, frozen=True, gc=False):
    index: int
    layer: Layer
    outcome: LayerInference
    costs: Costs


class Column(Struct, frozen=True):
    title: str
    text: Callable[[SummaryRow], str]
    number: Callable[[SummaryRow], int | None] | None = None  # what it sorts by, where that is not its text
    total: Callable[[Costs], int | None] | None = None
    format: Callable[[int | None], str] = format_count


def _cost_column(
    title: str, part: Callable[[Costs], int | None], format: Callable[[int | None], str]
) -> Column:
    return Column(
        title,
        lambda row: "" if part(row.costs) == 0 else format(part(row.costs)),
        lambda row: part(row.costs),
        part,
        format,
    )


COLUMNS = (
    Column("Layer", lambda row: row.layer.name),
    Column("Type", lambda row: row.layer.type_name),
    Column(
        "Output",
        lambda row: format_shapes(row.outcome.tops),
        lambda row: count(row.outcome.tops[0]) if row.outcome.tops else 0,
    ),
    Column("Weights", lambda row: format_shapes(row.outcome.weights), lambda row: row.costs.parameters),
    _cost_column("Parameters", lambda costs: costs.parameters, format_count),
    _cost_column("Multiply-adds", lambda costs: costs.multiply_adds, format_count),
    _cost_column("Memory", lambda costs: costs.memory, format_bytes),
    Column(
        "Receptive field",
        lambda row: format_shape(f) if (f := row.costs.receptive_field) else "",
        lambda row: count(row.costs.receptive_field),
    ),
)


class Summary:
    """One row for each layer that is in the net, with the totals of their costs."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        costs = layer_costs(snapshot)
        self.rows = [
            SummaryRow(i, snapshot.layers[i], outcome, own)
            for i, own in costs.items()
            if (outcome := snapshot.outcomes[i])
        ]
        self.totals = totals(costs)

    def total_text(self, column: Column) -> str:
        """A column's total, or a lower bound if part of it is unknown."""
        if column.total is None:
            return ""
        if (whole := column.total(self.totals)) is not None:
            return column.format(whole)
        known = sum(filter(None, (column.total(row.costs) for row in self.rows)))
        return f"≥ {column.format(known)}" if known else "?"

    def __str__(self) -> str:
        """A table with aligned columns and a last row of totals."""
        rows = [[column.title for column in COLUMNS]]
        rows += ([printable(column.text(row)) for column in COLUMNS] for row in self.rows)
        rows.append(["Total", *map(self.total_text, COLUMNS[1:])])
        widths = [min(max(map(len, cells)), _WIDEST_COLUMN) for cells in zip(*rows, strict=True)]
        layout = "  ".join(
            f"{{:{'>' if column.total else '<'}{width}}}"
            for column, width in zip(COLUMNS, widths, strict=True)
        )
        return "\n".join(layout.format(*row).rstrip() for row in rows)

    def __repr__(self) -> str:
        parameters = format_count(self.totals.parameters)
        return f"<Summary: {counted(len(self.rows), 'layer')}, {parameters} parameters>"

    def as_json(self) -> dict[str, Any]:
        layers = [
            {
                "name": row.layer.name,
                "type": row.layer.type_name,
                "tops": [
                    {"name": name, "shape": shape}
                    for name, shape in zip(row.layer.tops, row.outcome.tops, strict=True)
                ],
                "params": row.outcome.weights,
                **_costs_as_json(row.costs),
                "receptive_field": row.costs.receptive_field,
            }
            for row in self.rows
        ]
        return {
            "dialect": self._snapshot.schema.id,
            "phase": self._snapshot.state.phase.name,
            "layers": layers,
            "totals": _costs_as_json(self.totals),
        }

    def as_csv(self, *, for_spreadsheet: bool = False) -> str:
        """Exact numbers, with memory in bytes, and a last row of totals.

        A spreadsheet reads a file as UTF-8 only if it starts with a byte order mark.
        """
        output = io.StringIO()
        if for_spreadsheet:
            output.write("\ufeff")
        writer = csv.writer(output)
        writer.writerow(column.title for column in COLUMNS)
        writer.writerows(
            [_exact(c.total(row.costs)) if c.total else _as_plain_text(c.text(row)) for c in COLUMNS]
            for row in self.rows
        )
        writer.writerow(["Total", *(_exact(c.total(self.totals)) if c.total else "" for c in COLUMNS[1:])])
        return output.getvalue()


def _costs_as_json(costs: Costs) -> dict[str, int | None]:
    return {
        "parameters": costs.parameters,
        "multiply_adds": costs.multiply_adds,
        "memory_bytes": costs.memory,
    }


def _exact(number: int | None) -> int | str:
    return "?" if number is None else number


def _as_plain_text(text: str) -> str:
    """Text that a spreadsheet will not take for a formula, nor a terminal for a command."""
    text = printable(text)
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text
