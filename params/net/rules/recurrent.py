"""RNN and LSTM, on the framework's own code and on MyCaffe's cuDNN engine."""

from params.net.rules.fillers import learn
from params.net.shapes import Dims, Shape, Size, clash, count, differ, format_shape
from params.net.site import Site, shape_rule
from params.schema.declarations.recurrent import RecurrentParameter

NEED_CUDNN = (
    "num_layers",
    "bidirectional",
    "dropout_ratio",
    "dropout_seed",
    "cudnn_enable_tensor_cores",
    "use_cudnn_rnn8_if_supported",
)


@shape_rule("LSTM", "RNN")
def recurrent(site: Site) -> list[Shape]:
    settings, site.reach = site.settings(RecurrentParameter), None
    gates, states = (4, 2) if site.layer.type_name == "LSTM" else (1, 1)
    on_cudnn = settings.use_cudnn(site.layer.schema.dialect)
    hidden = site.positive(settings.num_output, ".num_output")
    if not on_cudnn:
        _warn_of_cudnn_keys(site, settings)
    has_static = _check_counts(site, settings, states, on_cudnn)
    dims: Dims = (None, None, None) if site.bottoms[0] is None else site.at_least(2)
    cont = site.bottoms[1]
    if clash(cont and cont[:2] if settings.batch_first else cont, dims[:2]):
        site.error(
            "shape-mismatch",
            f"{site.describe(1)} must be {format_shape(dims[:2])}: "
            f"one value for each step of each stream of {site.describe(0)}.",
            "bottom[1]",
        )
    streams, inputs = dims[not settings.batch_first], count(dims[2:])
    if on_cudnn:
        if settings.bidirectional:
            site.warn(
                "half-result",
                "MyCaffe sizes the top for one direction, so it holds only half of this layer's result: "
                "both directions of the first half of the steps, in alternating rows.",
                ".bidirectional",
            )
        _learn_for_cudnn(site, settings, gates, inputs, hidden)
        site.multiply_adds = count((*dims[:2], count((site.weights or [None])[0])))
        return [(*dims[:2], hidden, 1), *[(settings.num_layers, streams, hidden, 1)] * states]
    if site.bottoms[0] is not None:
        site.at_least(3)
    _learn(site, settings, gates, inputs, hidden, _static_size(site, streams) if has_static else 0)
    matrices = [count(shape) for shape in site.weights or () if shape and len(shape) == 2]
    site.multiply_adds = None if None in matrices else count((*dims[:2], sum(filter(None, matrices))))
    state = (1, streams, hidden)
    for index in range(2 + has_static, len(site.bottoms)):
        if clash(site.bottoms[index], state):
            site.error(
                "shape-mismatch",
                f"The first state {site.describe(index)} must be {format_shape(state)}.",
                f"bottom[{index}]",
            )
    return [(*dims[:2], hidden), *[state] * states]


def _warn_of_cudnn_keys(site: Site, settings: RecurrentParameter) -> None:
    plain = RecurrentParameter()
    use_cudnn = site.fix("Use engine: CUDNN", {".engine": "CUDNN"})
    for key in NEED_CUDNN:
        if getattr(settings, key) != getattr(plain, key):
            site.warn(
                "ignored-key", f"MyCaffe silently ignores {key} without engine: CUDNN.", f".{key}", use_cudnn
            )
    if settings.auto_repeat_hidden_states_across_layers:
        site.error(
            "engine",
            "auto_repeat_hidden_states_across_layers needs engine: CUDNN.",
            ".auto_repeat_hidden_states_across_layers",
            use_cudnn,
        )


def _check_counts(site: Site, settings: RecurrentParameter, states: int, on_cudnn: bool) -> bool:
    """Whether there is a static input."""
    bottoms, tops = len(site.bottoms), 1 + states * settings.gives_state
    fewest = 2 + states * settings.takes_state
    most = fewest + 1
    if site.mycaffe and settings.takes_state:
        fewest, most = 1 + states, 2 + states
    exposure = f"{'with' if settings.takes_state or settings.gives_state else 'without'} an exposed state"
    if not fewest <= bottoms <= most:
        site.refuse(
            "bottom-count",
            f"{site.layer.type_name} {exposure} takes {fewest} or {most} bottoms, but has {bottoms}.",
            "bottom",
        )
    if site.top_count != tops:
        site.refuse(
            "top-count",
            f"{site.layer.type_name} {exposure} takes {tops} top{'s' * (tops > 1)}, "
            f"but has {site.top_count}.",
            "top",
        )
    return not on_cudnn and bottoms > 2 + states * settings.takes_state


def _static_size(site: Site, streams: Size) -> Size:
    if site.bottoms[2] is None:
        return None
    static = site.at_least(2, 2)
    if differ(static[site.mycaffe], streams):
        site.error(
            "shape-mismatch",
            f"The static input {site.describe(2)} must have the {streams} "
            f"streams along axis {int(site.mycaffe)}.",
            "bottom[2]",
        )
    return count(static[1:])


def _learn(
    site: Site, settings: RecurrentParameter, gates: int, inputs: Size, hidden: Size, static: Size
) -> None:
    rows = count((gates, hidden))
    shapes: list[Dims] = [(rows, inputs), (rows,), *[(rows, static)] * (static != 0), (rows, hidden)]
    if gates == 1:
        shapes += (hidden, hidden), (hidden,)
    told = set()
    for shape in shapes:
        name = "weight_filler" if len(shape) == 2 else "bias_filler"
        before = len(site.findings)
        learn(site, shape, getattr(settings, name), f".{name}")
        if name in told:
            del site.findings[before:]  # one filler serves several blobs
        told.add(name)


def _learn_for_cudnn(
    site: Site, settings: RecurrentParameter, gates: int, inputs: Size, hidden: Size
) -> None:
    directions, layers = 1 + settings.bidirectional, site.positive(settings.num_layers, ".num_layers")
    size = None
    if inputs and hidden and layers:
        all_inputs = inputs + (layers - 1) * directions * hidden
        size = directions * gates * hidden * (all_inputs + layers * (hidden + 2))
    learn(site, (size, 1, 1), settings.weight_filler, ".weight_filler")


@shape_rule("LSTMUnit")
def lstm_unit(site: Site) -> list[Shape]:
    cell, gates, cont = site.ranked(3), site.ranked(3, 1), site.ranked(2, 2)
    site.reach = None
    if differ(cell[0], 1):
        site.error(
            "shape-mismatch",
            f"LSTMUnit computes one step, so {site.describe(0)} must start with 1.",
            "bottom[0]",
        )
    elif clash(gates, (*cell[:2], count((4, cell[2])))):
        site.mismatch(0, 1, "do not fit: there must be four gate inputs for each cell")
    elif clash(cont, cell[:2]):
        site.mismatch(0, 2, "do not fit: there must be one cont value for each stream")
    return [cell, cell]
