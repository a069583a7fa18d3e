"""Solver settings that Caffe accepts, but with which the learning rate or the updates go wrong."""

from collections.abc import Iterator
from itertools import pairwise

from params.net.checks.registry import top_level_check, warning
from params.net.learning_rate import PREDICTABLE_POLICIES, Schedule, schedule_fault
from params.problem_codes import declare_codes
from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix
from params.schema.schema import Schema
from params.wording import listed

declare_codes(
    "Solvers",
    {
        "bad-momentum": "A momentum is negative, or 1 or more.",
        "rate-collapses": "The learning rate is 0, or falls to nearly 0 long before training ends.",
        "rate-grows": "The learning rate grows, or changes its sign.",
        "rate-never-changes": "The policy is meant to lower the learning rate, but never does.",
        "rate-skips-step": "A step of the learning rate comes at another iteration than written, or never.",
    },
)

_STEPPED = ("step", "multistep")
_MULTIPLIED = (*_STEPPED, "exp")  # the policies that multiply the rate by gamma
_NEGLIGIBLE = 1e-7  # of base_lr: a 32-bit weight no longer changes by such an update


@top_level_check(SolverParameter)
def learning_rate_mistakes(solver: SolverParameter, schema: Schema) -> Iterator[Finding]:
    """Only the first mistake is reported, since it decides what happens."""
    if solver.lr_policy not in PREDICTABLE_POLICIES or schedule_fault(solver):
        return
    # A gamma of 1 and a step that never comes can only be meant, as a way to keep the rate fixed.
    is_held = solver.lr_policy == "step" and solver.gamma == 1 and solver.stepsize >= solver.max_iter
    # MyCaffe has a policy of its own for a falling sigmoid.
    is_warm_up = solver.lr_policy == "sigmoid" and solver.gamma > 0 and schema.dialect is Dialect.MYCAFFE
    if solver.base_lr == 0 and solver.max_iter > 0:
        yield warning("rate-collapses", "base_lr is 0 or missing, so no weight ever changes.", "base_lr")
    elif solver.clip_gradients == 0:
        message = (
            "clip_gradients: 0 scales every gradient to 0, as if the rate were 0. To clip none, remove it."
        )
        fix = Fix("Remove clip_gradients", changes=(("clip_gradients", None),))
        yield warning("rate-collapses", message, "clip_gradients", fix)
    elif solver.base_lr >= 0 and not (is_held or is_warm_up):
        for check in (_unused_steps, _bad_gamma, _bad_power, _misplaced_steps):
            if finding := check(solver):
                yield finding
                return
        yield from _early_collapse(solver, schema)


def _set(key: str, value: object) -> Fix:
    return Fix(f"Set {key} to {value}", changes=((key, str(value)),))


def _unused_steps(solver: SolverParameter) -> Finding | None:
    if solver.lr_policy == "multistep" and not solver.stepvalue:
        message = "The rate never changes: multistep lowers it at each stepvalue, and there is none."
        if solver.stepsize > 0:
            message += " Only the step policy reads stepsize."
            return warning("rate-never-changes", message, "lr_policy", _set("lr_policy", '"step"'))
        return warning("rate-never-changes", message, "lr_policy")
    if solver.lr_policy == "step" and solver.stepvalue:
        message = (
            f"The step policy skips every stepvalue, and lowers the rate every {solver.stepsize:,} "
            "iterations instead. Only multistep reads stepvalue."
        )
        return warning("rate-skips-step", message, "stepvalue", _set("lr_policy", '"multistep"'))
    return None


def _bad_gamma(solver: SolverParameter) -> Finding | None:
    policy, gamma, rate = solver.lr_policy, solver.gamma, solver.base_lr
    if policy in _MULTIPLIED:
        fixes = [_set("gamma", 0.1)] if policy in _STEPPED else []
        if gamma == 0:
            first = solver.stepvalue[0] if policy == "multistep" else solver.stepsize
            message = (
                f"gamma is 0 or missing, so the rate drops from {rate:g} to 0 at iteration "
                f"{1 if policy == 'exp' else first:,}, and nothing is learned after that."
            )
            return warning("rate-collapses", message, "gamma", *fixes)
        if gamma == 1:
            message = "The rate never changes: each step multiplies it by gamma, which is 1."
            return warning("rate-never-changes", message, "gamma", *fixes)
        if gamma > 1:
            message = f"The rate grows: each step multiplies it by gamma, which is {gamma:g}."
            fixes = [_set("gamma", f"{1 / gamma:.6g}")]
            return warning("rate-grows", message, "gamma", *fixes)
        if gamma < 0:
            message = (
                "With a negative gamma the rate changes its sign at each step, and a negative rate raises "
                "the loss. Caffe after 1.0 aborts."
            )
            return warning("rate-grows", message, "gamma", _set("gamma", f"{-gamma:g}"))
    elif policy in ("inv", "sigmoid", "sigmoid_inv") and gamma == 0:
        held = rate if policy == "inv" else rate / 2
        message = f"The rate never changes: gamma is 0 or missing, so it stays at {held:g}."
        return warning("rate-never-changes", message, "gamma")
    elif policy == "inv" and gamma < 0 < solver.power:
        message = (
            f"With a negative gamma the rate grows, without limit as iteration {-1 / gamma:,.0f} nears. "
            "Caffe after 1.0 aborts."
        )
        return warning("rate-grows", message, "gamma", _set("gamma", f"{-gamma:g}"))
    elif policy == "sigmoid" and gamma > 0:
        message = (
            f"The rate grows: with a positive gamma, sigmoid rises towards {rate:g} and is halfway at "
            f"iteration {solver.stepsize:,}. A negative gamma makes it fall, but Caffe after 1.0 refuses one."
        )
        return warning("rate-grows", message, "gamma")
    return None


def _bad_power(solver: SolverParameter) -> Finding | None:
    if solver.lr_policy not in ("poly", "inv") or solver.power > 0:
        return None
    if solver.power == 0:
        message = f"The rate never changes: {solver.lr_policy} needs a power, and it is 0 or missing."
        usual = 1 if solver.lr_policy == "poly" else 0.75
        return warning("rate-never-changes", message, "power", _set("power", usual))
    message = f"The rate grows: {solver.lr_policy} lowers it only with a positive power."
    return warning("rate-grows", message, "power", _set("power", f"{-solver.power:g}"))


def _misplaced_steps(solver: SolverParameter) -> Finding | None:
    """A last step at max_iter itself is how many solvers mark the end, so it passes."""
    end, steps = solver.max_iter, solver.stepvalue
    if solver.lr_policy == "step" and 0 < end < solver.stepsize:
        message = f"The rate never changes: training ends at {end:,}, before the step at {solver.stepsize:,}."
        return warning("rate-never-changes", message, "stepsize")
    if solver.lr_policy != "multistep":
        return None
    if 0 < end <= min(steps):
        message = f"The rate never changes: training ends at {end:,}, before the step at {min(steps):,}."
        return warning("rate-never-changes", message, "stepvalue[0]")
    for slot, (earlier, later) in enumerate(pairwise(steps), 1):
        if later <= earlier:
            path = f"stepvalue[{slot}]"
            when = "never comes" if 0 < end <= earlier + 1 else f"comes only at {earlier + 1:,}"
            message = f"Steps are taken in the order written, one at a time, so the one at {later:,} {when}."
            if len(set(steps)) < len(steps):
                return warning("rate-skips-step", message, path)
            changes = tuple((f"stepvalue[{i}]", str(step)) for i, step in enumerate(sorted(steps)))
            return warning("rate-skips-step", message, path, Fix("Sort the steps", changes=changes))
    if steps[0] <= 0:
        message = "This step comes before the first update, so base_lr itself is never used."
        return warning("rate-skips-step", message, "stepvalue[0]")
    if late := [step for step in steps if 0 < end < step]:
        message = f"Training ends at {end:,}, so the rate never drops at {listed(map(str, late))}."
        return warning("rate-skips-step", message, f"stepvalue[{steps.index(late[0])}]")
    return None


def _early_collapse(solver: SolverParameter, schema: Schema) -> Iterator[Finding]:
    if solver.max_iter < 2 or solver.base_lr == 0:
        return
    halfway = solver.max_iter // 2
    rate = Schedule.of(solver, schema.dialect).rate(halfway)
    if rate < solver.base_lr * _NEGLIGIBLE:
        message = (
            f"The rate is down from {solver.base_lr:g} to {rate:.2g} by iteration {halfway:,}, "
            "so at least half of the training changes nothing."
        )
        key = {"step": "stepsize", "poly": "power"}.get(solver.lr_policy, "gamma")
        yield warning("rate-collapses", message, key)


@top_level_check(SolverParameter)
def momentum_range(solver: SolverParameter, schema: Schema) -> Iterator[Finding]:
    method = (solver.type or getattr(solver.solver_type, "name", "sgd")).lower()
    if method in ("adagrad", "rmsprop"):  # any momentum is an error there
        return
    is_adam = method.startswith("adam")
    for key, usual in (("momentum", 0.9), ("momentum2", 0.999)) if is_adam else (("momentum", 0.9),):
        value = getattr(solver, key)
        if 0 <= value < 1:
            continue
        if value < 0:
            result = "each update works against the one before"
        elif is_adam or method == "adadelta":
            result = "the running averages stand still or run away, and the weights often become NaN"
        else:
            result = "old updates never fade, and the weights swing ever wider or run away"
        message = f"{key} is {value:g}, but must be at least 0 and below 1: {result}."
        yield warning("bad-momentum", message, key, _set(key, usual))
