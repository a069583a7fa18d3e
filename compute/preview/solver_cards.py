"""The preview of a solver: its learning rate over the whole of training."""

from collections.abc import Sequence
from math import isfinite

from compute.preview.cards import Card, Explanation, Preview, Role, Scale, format_value
from compute.preview.chart_cards import Line, Point, RateChart, Stroke, changed_values
from params.net.learning_rate import PREDICTABLE_POLICIES, Schedule, schedule_fault
from params.net.snapshot import Snapshot
from params.schema.declarations.solver import SolverParameter
from params.wording import counted

_SAMPLES = 400
_MOST_DECADES = 12  # of the logarithmic chart; a rate further down trains nothing
_SETTINGS = ("lr_policy", "base_lr", "gamma", "power", "stepsize", "stepvalue", "max_iter")
_SIGMOID = "(1 + exp(−{gamma} · (t − {stepsize})))"
_FORMULAS = {
    "fixed": "{base_lr}",
    "step": "{base_lr} · {gamma}^floor(t / {stepsize})",
    "multistep": "{base_lr} · {gamma}^(stepvalues reached)",
    "exp": "{base_lr} · {gamma}^t",
    "inv": "{base_lr} ÷ (1 + {gamma} · t)^{power}",
    "poly": "{base_lr} · (1 − t / {max_iter})^{power}",
    "sigmoid": "{base_lr} ÷ " + _SIGMOID,
    "sigmoid_inv": "{base_lr} · (1 − 1 ÷ " + _SIGMOID + ")",
}


def solver_preview(snapshot: Snapshot, saved: Snapshot | None = None) -> Preview:
    """The curve of a solver file, beside that of the file as `saved` where the two differ."""
    solver = snapshot.contents.top_level
    assert isinstance(solver, SolverParameter)
    if reason := _why_no_curve(solver, snapshot):
        return Preview(cards=(Explanation(title="Learning rate", lines=(reason,)),), takes_input=False)
    schedule, earlier = Schedule.of(solver, snapshot.dialect), None
    lines = [Line(_points(schedule), Stroke.CURRENT)]
    before = saved.contents.top_level if saved else None
    if saved and isinstance(before, SolverParameter) and not _why_no_curve(before, saved):
        earlier = Schedule.of(before, saved.dialect)
        if (points := _points(earlier)) == lines[0].points:
            earlier = None
        else:
            lines = [
                Line(points, Stroke.SAVED, f"as saved: {changed_values(before, solver, _SETTINGS)}"),
                Line(lines[0].points, Stroke.CURRENT, changed_values(solver, before, _SETTINGS)),
            ]
    return Preview(
        cards=(*_charts(schedule, earlier, lines), _explanation(solver, schedule)),
        heading=f"lr_policy {schedule.policy} · base_lr {solver.base_lr:g} · max_iter {solver.max_iter:,}",
        notes=(f"The rate of each update, as {snapshot.dialect.framework} computes it",),
        takes_input=False,
    )


def _why_no_curve(solver: SolverParameter, snapshot: Snapshot) -> str:
    if solver.max_iter < 1:
        return "Set max_iter to see the learning rate over the course of training."
    if fault := schedule_fault(solver):
        return fault[1]
    if solver.lr_policy not in (option.name for option in snapshot.message(None).by_key["lr_policy"].options):
        return f"{snapshot.dialect.framework} has no lr_policy {solver.lr_policy}, so there is no curve."
    if solver.lr_policy not in PREDICTABLE_POLICIES:
        return f"The {solver.lr_policy} policy follows the loss, so its curve is known only after training."
    return ""


def _points(schedule: Schedule) -> tuple[Point, ...]:
    """Evenly spaced rates, and those on both sides of each drop, so that steps are upright."""
    last = schedule.max_iter - 1
    iterations = {last * index // _SAMPLES for index in range(_SAMPLES + 1)}
    for drop in schedule.drops[:_SAMPLES]:
        iterations |= {max(drop - 1, 0), drop}
    points = ((iteration, schedule.rate(iteration)) for iteration in sorted(iterations))
    return tuple(point for point in points if isfinite(point[1]))


def _charts(schedule: Schedule, saved: Schedule | None, lines: Sequence[Line]) -> list[Card]:
    rates = [rate for line in lines for _, rate in line.points]
    across = Scale(0, max(schedule.max_iter, saved.max_iter if saved else 0))
    up = Scale(min([0, *rates]), max([0, *rates]))
    charts: list[Card] = [
        RateChart(
            title="Learning rate",
            detail=f"{schedule.policy}, against the iteration · point to read a value",
            role=Role.PICTURE,
            lines=tuple(lines),
            across=across,
            up=up,
            schedule=schedule,
            saved=saved,
        )
    ]
    floor = up.high / 10**_MOST_DECADES
    if (lowest := min((rate for rate in rates if rate > floor), default=up.high)) < up.high:
        above = (tuple(point for point in line.points if point[1] > floor) for line in lines)
        charts.append(
            RateChart(
                title="On a log scale",
                lines=tuple(Line(points, line.stroke) for points, line in zip(above, lines, strict=True)),
                across=across,
                up=Scale(lowest, up.high),
                logarithmic=True,
                schedule=schedule,
                saved=saved,
            )
        )
    return charts


def _explanation(solver: SolverParameter, schedule: Schedule) -> Explanation:
    formula, last = _FORMULAS[schedule.policy], schedule.max_iter - 1
    numbers = {name: format_value(getattr(solver, name), 7) for name in ("base_lr", "gamma", "power")}
    first_rate, last_rate = (format_value(schedule.rate(iteration)) for iteration in (0, last))
    remarks = [f"{first_rate} at first, {last_rate} at iteration {last:,}"]
    if drops := schedule.drops:
        first_drops = "; ".join(f"{drop:,}" for drop in drops[:4])  # the numbers have commas of their own
        remarks.append(f"{counted(len(drops), 'drop')}, {'first ' if len(drops) > 4 else ''}at {first_drops}")
    elif schedule.policy in ("step", "multistep"):
        remarks.append("training ends before the first drop")
    if schedule.policy != "fixed" and 0 in (schedule.rate(last // 2), schedule.rate(last)):
        remarks.append("the rate reaches 0, where nothing more is learned")
    if schedule.policy == "sigmoid_inv" and last > solver.stepsize and schedule.rate(last) == solver.base_lr:
        remarks.append("where the curve rounds to 0, MyCaffe jumps back to base_lr")
    if solver.gamma < 0 and "{gamma}" in formula:
        remarks.append("Caffe 1.0 takes a negative gamma; later versions and MyCaffe refuse it")
    return Explanation(
        title="At iteration t",
        lines=(
            "rate = " + formula.format_map({name: name for name in _SETTINGS}),
            "= "
            + formula.format(**numbers, stepsize=f"{solver.stepsize:,}", max_iter=f"{solver.max_iter:,}"),
        ),
        remarks=tuple(remarks),
    )
