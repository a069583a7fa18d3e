"""The interface of shape rules and layer checks: what they get, what they produce, and their decorators."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NoReturn

from msgspec import Struct

from params.net.geometry import Rounding
from params.net.layer import Layer, ParameterT, block_attribute
from params.net.shapes import Dims, Shape, Size, format_shape, format_shapes, shapes_conflict
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Fix, Severity
from params.syntax.paths import parse_path
from params.wording import counted

# For rows and columns: how many input cells an output cell sees, and how far apart output cells lie.
ReceptiveField = tuple[tuple[float, float], tuple[float, float]]
POINTWISE: ReceptiveField = ((1, 1), (1, 1))
MAX_FINDINGS = 50  # for one block, since placing each finding searches all of the block's entries
BLOB_COUNT_CODES = ("bottom-count", "top-count")
Lineage = Iterator[tuple[Layer, tuple[Shape, ...]]]  # layers with the shapes of their bottoms


class LayerInference(Struct, frozen=True, gc=False):
    """The shapes, costs and findings of one layer, worked out from the shapes of its bottoms."""

    bottoms: tuple[Shape, ...]
    tops: tuple[Shape, ...]
    weights: tuple[Shape, ...] | None = None  # None where not even their number is known
    multiply_adds: Size = None
    receptive_field: ReceptiveField | None = None
    findings: tuple[Finding, ...] = ()
    fillers: tuple[FillerParameter | None, ...] = ()  # one for each learned blob; None where there is none
    rounding: Rounding | None = None  # set where rounding the other way would give another size
    reads_lineage: bool = False  # it depends on earlier layers, and not only on the shapes of the bottoms

    def __repr__(self) -> str:
        text = f"{format_shapes(self.bottoms) or 'nothing'} -> {format_shapes(self.tops) or 'nothing'}"
        if self.weights:
            text += f", weights {format_shapes(self.weights)}"
        return f"<LayerInference {text}>"


class ShapesUnknown(Exception):
    """Ends a shape rule that cannot tell the tops' shapes: the layer is wrong, or too little is known."""


class ShapeContext:
    """The argument of a shape rule or layer check: one layer, its bottoms' shapes, and ways to report faults.

    A rule returns the shapes of the tops. It records the layer's other results here: `weights`, `fillers`,
    `multiply_adds`, `receptive_field` and `rounding`. A `key` is the path of the field
    that a finding points at.
    """

    def __init__(
        self,
        layer: Layer,
        bottoms: tuple[Shape, ...],
        phase: Phase,
        explain_mismatch: Callable[[int, int], str] | None = None,
        lineage: Callable[[int], Lineage] | None = None,
    ) -> None:
        self.layer = layer
        self.bottoms = bottoms
        self.phase = layer.phase_in(phase)
        self.mycaffe = layer.schema.dialect is Dialect.MYCAFFE
        self.top_count = len(layer.tops) or int(layer.traits.auto_top)
        self.weights: list[Shape] | None = []
        self.fillers: list[FillerParameter | None] = []
        self.multiply_adds: Size = 0
        self.receptive_field: ReceptiveField | None = POINTWISE
        self.rounding: Rounding | None = None
        self.findings: list[Finding] = []
        self.spare_params = 0  # how many param blocks it may have beyond its learned blobs
        self.reads_lineage = False
        self._explain_mismatch = explain_mismatch
        self._lineage = lineage
        self._block = ""

    def settings(self, cls: type[ParameterT]) -> ParameterT:
        """The layer's block of this class. Later keys that start with a dot are within it."""
        self._block = block_attribute(cls)
        return self.layer.settings(cls)

    def lineage(self, bottom: int) -> Lineage:
        """The layers that a bottom comes through, nearest first, going from each top to the same bottom slot.

        That is the path along which MyCaffe hands on the values that a layer attaches to a blob.
        """
        self.reads_lineage = True
        return self._lineage(bottom) if self._lineage else iter(())

    def path(self, key: str) -> str:
        return (self._block + key).removesuffix(".") if key.startswith(".") else key

    def error(self, code: str, message: str, key: str = "", *fixes: Fix) -> None:
        self._report(Severity.ERROR, code, message, key, fixes)

    def warn(self, code: str, message: str, key: str = "", *fixes: Fix) -> None:
        self._report(Severity.WARNING, code, message, key, fixes)

    def note(self, code: str, message: str, key: str = "") -> None:
        self._report(Severity.NOTE, code, message, key, ())

    def _report(self, severity: Severity, code: str, message: str, key: str, fixes: tuple[Fix, ...]) -> None:
        if len(self.findings) < MAX_FINDINGS:
            path = parse_path(self.path(key)) if key else ()
            self.findings.append(Finding(severity, code, message, path, None, fixes))

    def refuse(self, code: str, message: str, key: str = "", *fixes: Fix) -> NoReturn:
        """Report an error that leaves the tops unknown, and end the rule."""
        self.error(code, message, key, *fixes)
        raise ShapesUnknown

    @property
    def errors(self) -> int:
        return sum(finding.severity is Severity.ERROR for finding in self.findings)

    @property
    def has_wrong_blob_count(self) -> bool:
        """Whether the number of bottoms or tops has been reported as wrong."""
        return any(finding.code in BLOB_COUNT_CODES for finding in self.findings)

    def fix(self, title: str, changes: Mapping[str, object], *, certain: bool = False) -> Fix:
        """Each change is a literal or number to set, or None to remove."""
        return Fix(
            title,
            certain,
            changes=tuple((self.path(key), None if v is None else str(v)) for key, v in changes.items()),
        )

    def describe(self, bottom: int) -> str:
        """A bottom for a message, such as `data (1×3×8×8)`."""
        return f"{self.layer.bottoms[bottom]} ({format_shape(self.bottoms[bottom])})"

    def dims(self, bottom: int = 0) -> Dims:
        """A bottom's sizes. Ends the rule if not even its number of axes is known."""
        if (shape := self.bottoms[bottom]) is None:
            raise ShapesUnknown
        return shape

    def dims_of_rank(self, axes: int, bottom: int = 0, meaning: str = "") -> Dims:
        """A bottom that must have exactly this many axes."""
        shape = self.bottoms[bottom]
        if shape is not None and len(shape) != axes:
            need = counted(axes, "axis")
            if meaning:
                need += f" ({meaning})"
            self.refuse(
                "wrong-rank",
                f"{self.layer.type_name} needs {need}, but {self.describe(bottom)} has {len(shape)}.",
                f"bottom[{bottom}]",
            )
        return (None,) * axes if shape is None else shape

    def image(self, bottom: int = 0) -> Dims:
        return self.dims_of_rank(4, bottom, "batch, channels, height, width")

    def at_least(self, axes: int, bottom: int = 0) -> Dims:
        if len(dims := self.dims(bottom)) < axes:
            self.refuse(
                "wrong-rank",
                f"{self.layer.type_name} needs at least {counted(axes, 'axis')}, "
                f"but {self.describe(bottom)} has {len(dims)}.",
                f"bottom[{bottom}]",
            )
        return dims

    def padded_to_four(self, bottom: int = 0) -> Dims:
        """A bottom as Caffe's older layers see it: four axes, the missing ones of size 1."""
        if (shape := self.bottoms[bottom]) is None:
            return (None,) * 4
        if len(shape) > 4:
            self.refuse(
                "wrong-rank",
                f"{self.layer.type_name} takes at most 4 axes, but {self.describe(bottom)} has {len(shape)}.",
                f"bottom[{bottom}]",
            )
        return shape + (1,) * (4 - len(shape))

    def axis(self, index: int, key: str = ".axis", bottom: int = 0) -> int:
        """An axis of a bottom, counted from the front."""
        axes = len(self.dims(bottom))
        if not -axes <= index < axes:
            has = {0: "no axes", 1: "only axis 0"}.get(axes, f"only axes 0 to {axes - 1}")
            self.refuse(
                "bad-axis",
                f"{key.rpartition('.')[2]} is {index}, but {self.describe(bottom)} has {has}.",
                key,
            )
        return index % axes

    def positive(self, value: int | None, key: str) -> int | None:
        """The value, or None after reporting that it is missing or too small."""
        if value is None or value < 1:
            self.error(
                "missing-value",
                f"{self.layer.type_name} needs {self.path(key)}, and it must be at least 1.",
                key,
            )
            return None
        return value

    def check_list_length(self, given: int, needed: int, key: str, noun: str) -> bool:
        """Whether a list has one value for each bottom or top; if not, that is reported."""
        if given != needed:
            values = f"{key.removeprefix('.')} has {counted(given, 'value')}"
            self.error("list-length", f"{values} for {counted(needed, noun)}; give one each, or none.", key)
        return given == needed

    def mismatch(self, first: int, second: int, need: str) -> None:
        """Report two bottoms that do not fit, with how they came to differ."""
        message = f"{self.describe(first)} and {self.describe(second)} {need}."
        if self._explain_mismatch:
            message += self._explain_mismatch(first, second)
        self.error("shape-mismatch", message, f"bottom[{second}]")

    def require_equal_bottoms(self) -> None:
        first = next((i for i, shape in enumerate(self.bottoms) if shape is not None), 0)
        if other := next(
            (i for i, shape in enumerate(self.bottoms) if shapes_conflict(self.bottoms[first], shape)), None
        ):
            self.mismatch(first, other, "must have the same shape")

    def set_receptive_field(self, rows: Size, columns: Size) -> None:
        """Each output cell depends on this many rows and columns of the bottom."""
        self.receptive_field = ((rows, 1), (columns, 1)) if rows and columns else None

    def forbid_in_place(self) -> None:
        if self.layer.bottoms[0] in self.layer.tops:
            slot = self.layer.tops.index(self.layer.bottoms[0])
            self.error(
                "in-place",
                f"{self.layer.type_name} cannot work in place: give its top a name of its own.",
                f"top[{slot}]",
            )


ShapeRule = Callable[[ShapeContext], Sequence[Shape]]
LayerCheck = Callable[[ShapeContext], None]
SHAPE_RULES: dict[str, ShapeRule] = {}
MYCAFFE_RULES: dict[str, ShapeRule] = {}
LAYER_CHECKS: list[LayerCheck] = []


def shape_rule(*type_names: str) -> Callable[[ShapeRule], ShapeRule]:
    """Register the function that checks layers of these types and gives the shapes of their tops."""

    def register(rule: ShapeRule) -> ShapeRule:
        SHAPE_RULES.update(dict.fromkeys(type_names, rule))
        return rule

    return register


def mycaffe_rule(*type_names: str) -> Callable[[ShapeRule], ShapeRule]:
    """Register the rule that replaces a `shape_rule` in MyCaffe, which sets these types up in its own way."""

    def register(rule: ShapeRule) -> ShapeRule:
        MYCAFFE_RULES.update(dict.fromkeys(type_names, rule))
        return rule

    return register


def layer_check(check: LayerCheck) -> LayerCheck:
    """Register a check for layers of every known type. It runs after the type's shape rule.

    Layers that differ only in their own and their blobs' names share a clean result, so a check that depends
    on names must be a `net_check`.
    """
    LAYER_CHECKS.append(check)
    return check
