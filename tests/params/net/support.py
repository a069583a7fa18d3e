"""Small nets written on one line a layer, and what is said about them."""

from params.net.checks.problems import fix_edits
from params.net.snapshot import Snapshot
from params.schema.findings import Severity

MYCAFFE_MARK = "enable_lora: False\n"


def source(blob="data", *dims):
    sizes = " ".join(f"dim: {size}" for size in dims)
    return f'layer {{ name: "{blob}" type: "Input" top: "{blob}" input_param {{ shape {{ {sizes} }} }} }}\n'


def layer(kind, settings="", bottoms="data", tops="out", name=None):
    wiring = [f'bottom: "{blob}"' for blob in bottoms.split()] + [f'top: "{blob}"' for blob in tops.split()]
    name = name or (f"{kind.lower()}_{tops.split()[0]}" if tops else kind.lower())
    return " ".join(filter(None, ["layer {", f'name: "{name}" type: "{kind}"', *wiring, settings, "}\n"]))


def conv(settings="num_output: 4 kernel_size: 3", bottoms="data", tops="out", more="", **named):
    return layer("Convolution", f"convolution_param {{ {settings} }} {more}".strip(), bottoms, tops, **named)


def pool(settings="kernel_size: 2 stride: 2", bottoms="data", tops="out", **named):
    return layer("Pooling", f"pooling_param {{ {settings} }}", bottoms, tops, **named)


DATA = source("data", 2, 3, 9, 7)


def errors(net):
    return [problem for problem in net.problems if problem.severity is Severity.ERROR]


def faults(net):
    """Errors and warnings."""
    return [problem for problem in net.problems if problem.severity is not Severity.NOTE]


def only_fault(text, dialect=None):
    net = Snapshot.parse(text, dialect)
    assert len(faults(net)) == 1, [problem.message for problem in faults(net)]
    return net, faults(net)[0]


def with_fix(net, problem, fix):
    return net.edited(fix_edits(net, problem, fix))
