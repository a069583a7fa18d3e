"""A solver's learning rate at any iteration, as Caffe and MyCaffe compute it."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from math import copysign, exp, inf, isinf, nan, pow
from typing import Final

from msgspec import Struct

from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import Dialect

_NEED_STEPSIZE = ("step", "sigmoid", "sigmoid_inv")


class Schedule(Struct, frozen=True):
    """The settings that decide the learning rate. Use it only if `schedule_fault` finds nothing."""

    policy: str
    base_lr: float
    gamma: float
    power: float
    stepsize: int
    drops: Sequence[int]  # the iterations at which `step` or `multistep` multiplies the rate by gamma
    max_iter: int
    mycaffe: bool

    @classmethod
    def of(cls, solver: SolverParameter, dialect: Dialect) -> Schedule:
        mycaffe = dialect is Dialect.MYCAFFE
        # Caffe keeps 32 bits of gamma, which shows once it is raised to the power of a million.
        gamma = solver.gamma if mycaffe else array("f", [solver.gamma])[0]
        return cls(
            solver.lr_policy,
            solver.base_lr,
            gamma,
            solver.power,
            solver.stepsize,
            _drops(solver),
            solver.max_iter,
            mycaffe,
        )

    def rate(self, iteration: int) -> float:
        """The rate of one update. Iterations count from 0 to `max_iter` − 1."""
        return self.base_lr * _FACTORS[self.policy](self, iteration)


def schedule_fault(solver: SolverParameter) -> tuple[str, str] | None:
    """The field that stops training at its first update, and why. An unknown policy is not looked for."""
    if solver.max_iter > 0 and not solver.lr_policy:
        return "lr_policy", "Training needs an lr_policy, such as fixed or step."
    if solver.lr_policy in _NEED_STEPSIZE and solver.stepsize < 1:
        return "stepsize", f"The {solver.lr_policy} policy needs a stepsize of at least 1."
    return None


def _drops(solver: SolverParameter) -> Sequence[int]:
    if solver.lr_policy == "step" and solver.stepsize > 0:
        return range(solver.stepsize, solver.max_iter, solver.stepsize)
    drops: list[int] = []
    if solver.lr_policy == "multistep":
        # Each update takes at most one step, so a stepvalue that is out of order comes late.
        for value in solver.stepvalue:
            drops.append(max(value, drops[-1] + 1 if drops else 0))
    return tuple(drop for drop in drops if drop < solver.max_iter)


def _raised(base: float, exponent: float) -> float:
    """`pow` as in C, which gives infinity or NaN where Python raises an error."""
    try:
        return pow(base, exponent)
    except OverflowError:
        return copysign(inf, base) if exponent % 2 == 1 else inf
    except ValueError:
        return inf if base == 0 else nan


def _sigmoid(schedule: Schedule, iteration: int) -> float:
    try:
        growth = exp(-schedule.gamma * (iteration - schedule.stepsize))
    except OverflowError:
        growth = inf
    # MyCaffe falls back to base_lr where the exponential overflows.
    return 1 if schedule.mycaffe and isinf(growth) else 1 / (1 + growth)


def _falling_sigmoid(schedule: Schedule, iteration: int) -> float:
    rising = _sigmoid(schedule, iteration)
    # Once the rising curve rounds to 1, MyCaffe jumps back to base_lr.
    return 1 if rising == 1 else 1 - rising


def _stepped(schedule: Schedule, iteration: int) -> float:
    return _raised(schedule.gamma, bisect_right(schedule.drops, iteration))


_FACTORS: Final[Mapping[str, Callable[[Schedule, int], float]]] = {
    "fixed": lambda schedule, iteration: 1,
    "step": _stepped,
    "multistep": _stepped,
    "exp": lambda schedule, iteration: _raised(schedule.gamma, iteration),
    "inv": lambda schedule, iteration: _raised(1 + schedule.gamma * iteration, -schedule.power),
    "poly": lambda schedule, iteration: _raised(1 - iteration / schedule.max_iter, schedule.power),
    "sigmoid": _sigmoid,
    "sigmoid_inv": _falling_sigmoid,
}
# The policies whose rate the file alone decides. That of `plateau` depends on the loss.
PREDICTABLE_POLICIES: Final = frozenset(_FACTORS)
