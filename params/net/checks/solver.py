"""Checks of a solver file."""

from collections.abc import Iterator

from params.net.checks.registry import error, top_level_check
from params.net.learning_rate import schedule_fault
from params.problem_codes import declare_codes
from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix
from params.schema.schema import FileKind, Schema
from params.schema.spelling import guess
from params.syntax.literals import spell_string

declare_codes("Solvers", {"solver-setting": "A solver's setting is missing, or conflicts with another."})


@top_level_check(SolverParameter)
def named_choices(solver: SolverParameter, schema: Schema) -> Iterator[Finding]:
    """These fields are strings, so the reader accepts any word, but the solver knows only some."""
    keys = ["type", "lr_policy"]
    if solver.weight_decay:
        keys.append("regularization_type")
    for key in keys:
        field, word = schema.roots[FileKind.SOLVER].by_key.get(key), getattr(solver, key)
        names = [option.name for option in field.options] if field else []
        if word and names and word not in names:
            fixes = []
            if meant := guess(word, names, coined=True):
                changes = ((key, spell_string(meant.word)),)
                fixes.append(Fix(f"Change to {meant.word}", meant.certain, changes=changes))
            yield error("unknown-choice", f"{key}: {word} is not one of {', '.join(names)}.", key, *fixes)


@top_level_check(SolverParameter)
def train_and_test_nets(solver: SolverParameter, schema: Schema) -> Iterator[Finding]:
    if schema.dialect is Dialect.MYCAFFE:
        return
    sources = [key for key in ("net", "net_param", "train_net", "train_net_param") if getattr(solver, key)]
    need = "A solver needs exactly one of net, net_param, train_net and train_net_param"
    if not sources:
        yield error("solver-setting", f"{need}, but has none.")
    elif len(sources) > 1:
        yield error("solver-setting", f"{need}, but has {' and '.join(sources)}.", sources[1])

    if "test_state" not in schema.roots[FileKind.SOLVER].by_key:
        return  # a fork from before Caffe had several test nets, and these rules for them
    test_nets, test_iters = len(solver.test_net) + len(solver.test_net_param), len(solver.test_iter)
    # A `net` or `net_param` serves as the test net for any further test_iter values.
    only_trains = len(sources) == 1 and not (solver.net or solver.net_param)
    if test_iters < test_nets or (test_iters > test_nets and only_trains):
        message = f"There are {test_nets} test nets but {test_iters} test_iter values; give one each."
        yield error("solver-setting", message, "test_iter")
    elif solver.test_state and len(solver.test_state) != test_iters:
        message = f"There are {test_iters} test nets but {len(solver.test_state)} test_state blocks."
        yield error("solver-setting", message, "test_state")
    if test_iters and solver.test_interval < 1:
        message = "A solver with test nets needs a test_interval of at least 1."
        yield error("solver-setting", message, "test_interval")


@top_level_check(SolverParameter)
def learning_rate(solver: SolverParameter, schema: Schema) -> Iterator[Finding]:
    if fault := schedule_fault(solver):
        key, message = fault
        yield error("solver-setting", message, key)


@top_level_check(SolverParameter)
def training_settings(solver: SolverParameter, schema: Schema) -> Iterator[Finding]:
    if schema.dialect is Dialect.MYCAFFE:
        return
    if solver.average_loss < 1:
        yield error("solver-setting", "average_loss must be at least 1.", "average_loss")
    if solver.type is not None and solver.solver_type is not None:
        yield error("solver-setting", "Give type or the older solver_type, not both.", "solver_type")
    method = (solver.type or getattr(solver.solver_type, "name", "")).lower()
    if method in ("adagrad", "rmsprop") and solver.momentum:
        message = f"{solver.type or method} takes no momentum, but it is {solver.momentum:g}."
        yield error("solver-setting", message, "momentum")
    if method == "rmsprop" and not 0 <= solver.rms_decay < 1:
        yield error("solver-setting", "rms_decay must be at least 0 and below 1.", "rms_decay")
