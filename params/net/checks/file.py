"""Faults that hold in every phase: in a net's top level, in the formats of its layers, and in solvers."""

from collections.abc import Iterator

from params.net.layer import Format
from params.net.parsed_net import ParsedNet
from params.net.shape_context import counted
from params.schema.declarations.label_map import LabelMap
from params.schema.declarations.net import NetParameter
from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import Dialect
from params.schema.fields import Message
from params.schema.findings import Finding, Fix, Severity
from params.schema.spelling import guess
from params.syntax.literals import spell_string
from params.syntax.paths import parse_path

_ERROR, _WARNING = Severity.ERROR, Severity.WARNING


def _finding(severity: Severity, code: str, message: str, key: str, *fixes: Fix) -> Finding:
    return Finding(severity, code, message, parse_path(key) if key else (), None, fixes)


def top_level_findings(contents: ParsedNet) -> Iterator[Finding]:
    if any(finding.damaging for _, finding in contents.findings):
        return
    top = contents.top_level
    if isinstance(top, NetParameter):
        yield from (
            _mycaffe_input_findings if contents.schema.dialect is Dialect.MYCAFFE else _input_findings
        )(top)
    elif isinstance(top, SolverParameter):
        yield from _solver_words(top, contents.schema.roots[contents.kind])
        if contents.schema.dialect is not Dialect.MYCAFFE:
            yield from _solver_findings(top)
    elif isinstance(top, LabelMap):
        yield from _label_findings(top)


def layer_findings(contents: ParsedNet) -> Iterator[tuple[int, Finding]]:
    layers, dialect = contents.layers, contents.schema.dialect
    needs_checks = [(index, layers[index]) for index in contents.layer_index.needs_checks]
    for index, layer in needs_checks:
        if layer.parameter.exclude and layer.parameter.include:
            message = "A layer may have include rules or exclude rules, not both."
            yield index, _finding(_ERROR, "include-and-exclude", message, "exclude")
    old = [
        index
        for index, layer in needs_checks
        if layer.format in (Format.V1, Format.V0) and not layer.has_bad_wiring
    ]
    if not old or dialect is Dialect.MYCAFFE:
        return
    modern = [index for index, layer in enumerate(layers) if layer.format is Format.MODERN]
    if modern:
        rarer = min(old, modern, key=lambda indices: (len(indices), -indices[0]))
        message = (
            f"This file mixes {counted(len(modern), 'layer block')} with "
            f"{counted(len(old), 'old layers block')}. Upgrade the net to make them all modern."
        )
        yield rarer[0], _finding(_ERROR, "mixed-formats", message, "")
    elif len(formats := {layers[index].format: index for index in reversed(old)}) > 1:
        message = "This V1 layer stands among V0 layers, so Caffe drops its settings and cannot build it."
        yield formats[Format.V1], _finding(_ERROR, "mixed-formats", message, "")


def _input_findings(net: NetParameter) -> Iterator[Finding]:
    def warning(message: str, key: str) -> Finding:
        return _finding(_WARNING, "input-size", message, key)

    inputs, shapes, dims = len(net.input), len(net.input_shape), len(net.input_dim)
    if 0 < shapes < inputs:
        message = f"There are {inputs} inputs but only {counted(shapes, 'input_shape block')}; give one each."
        yield _finding(_ERROR, "input-size", message, f"input[{shapes}]")
    elif shapes > inputs > 0:
        yield warning("This input_shape belongs to no input, so Caffe drops it.", f"input_shape[{inputs}]")
    if not inputs and (shapes or dims):
        message = 'This size belongs to no input. Name the blob above it, as in input: "data".'
        yield warning(message, "input_shape" if shapes else "input_dim")
    elif shapes and dims:
        yield warning("Caffe ignores input_dim where input_shape is given.", "input_dim")
    elif 0 < dims < 4 * inputs:
        message = (
            f"Each input needs four input_dim values, so {4 * inputs} in all, but there are {dims}. "
            "Caffe reads past them and gets a random size."
        )
        yield warning(message, f"input_dim[{dims - 1}]")
    elif dims > 4 * inputs:
        message = (
            f"Caffe takes four input_dim values for each input and drops the other {dims - 4 * inputs}. "
            "Use input_shape for another number of axes."
        )
        yield warning(message, f"input_dim[{4 * inputs}]")


def _mycaffe_input_findings(net: NetParameter) -> Iterator[Finding]:
    inputs, shapes, dims = len(net.input), len(net.input_shape), len(net.input_dim)
    if (shapes or dims) and (shapes, dims) not in ((inputs, 0), (0, 4 * inputs)):
        message = (
            f"For {counted(inputs, 'input')} MyCaffe needs either {counted(inputs, 'input_shape block')} or "
            f"{4 * inputs} input_dim values, but there are {shapes} and {dims}."
        )
        yield _finding(_ERROR, "input-size", message, "input_dim" if dims else "input_shape")


def _solver_words(solver: SolverParameter, message: Message) -> Iterator[Finding]:
    for key in ("type", "lr_policy", "regularization_type"):
        field, word = message.by_key.get(key), getattr(solver, key)
        names = [option.name for option in field.options] if field else []
        if word and names and word not in names and (key != "regularization_type" or solver.weight_decay):
            meant = guess(word, names, coined=True)
            fixes = (
                (Fix(f"Write {meant.word}", meant.certain, changes=((key, spell_string(meant.word)),)),)
                if meant
                else ()
            )
            yield _finding(
                _ERROR, "unknown-choice", f"{key}: {word} is not one of {', '.join(names)}.", key, *fixes
            )


def _solver_findings(solver: SolverParameter) -> Iterator[Finding]:
    def error(message: str, key: str) -> Finding:
        return _finding(_ERROR, "solver-setting", message, key)

    sources = [key for key in ("net", "net_param", "train_net", "train_net_param") if getattr(solver, key)]
    if len(sources) != 1:
        found = f"has {' and '.join(sources)}" if sources else "has none"
        yield error(
            f"A solver needs exactly one of net, net_param, train_net and train_net_param, but {found}.",
            "".join(sources[1:2]),
        )
    test_nets, generic = (
        len(solver.test_net) + len(solver.test_net_param),
        bool(solver.net or solver.net_param),
    )
    if len(solver.test_iter) < test_nets or (
        len(solver.test_iter) > test_nets and len(sources) == 1 and not generic
    ):
        yield error(
            f"There are {test_nets} test nets but {len(solver.test_iter)} test_iter values; give one each.",
            "test_iter",
        )
    elif solver.test_state and len(solver.test_state) != len(solver.test_iter):
        yield error(
            f"There are {len(solver.test_iter)} test nets but {len(solver.test_state)} test_state blocks.",
            "test_state",
        )
    if solver.test_iter and solver.test_interval < 1:
        yield error("A solver with test nets needs a test_interval of at least 1.", "test_interval")
    if solver.average_loss < 1:
        yield error("average_loss must be at least 1.", "average_loss")
    if solver.type is not None and solver.solver_type is not None:
        yield error("Give type or the older solver_type, not both.", "solver_type")
    if solver.max_iter > 0 and not solver.lr_policy:
        yield error("Training needs an lr_policy, such as fixed or step.", "lr_policy")
    if solver.lr_policy in ("step", "sigmoid") and solver.stepsize < 1:
        yield error(f"The {solver.lr_policy} policy needs a stepsize of at least 1.", "stepsize")
    method = (solver.type or getattr(solver.solver_type, "name", "")).lower()
    if method in ("adagrad", "rmsprop") and solver.momentum:
        yield error(f"{solver.type or method} takes no momentum, but it is {solver.momentum:g}.", "momentum")
    if method == "rmsprop" and not 0 <= solver.rms_decay < 1:
        yield error("rms_decay must be at least 0 and below 1.", "rms_decay")


def _label_findings(labels: LabelMap) -> Iterator[Finding]:
    names = set()
    for index, item in enumerate(labels.item):
        if item.name in names:
            yield _finding(
                _ERROR, "repeated-name", f"Two items are named {item.name}.", f"item[{index}].name"
            )
        names.add(item.name)
