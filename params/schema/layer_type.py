"""What a declaration can say about a type of layer."""

from enum import Enum

from msgspec import Struct

from params.schema.dialect import EVERY, Dialect

Count = tuple[int, int | None]  # the fewest and the most; None is no limit
ONE: Count = (1, 1)
NONE: Count = (0, 0)
ANY: Count = (0, None)


class Family(Enum):
    """A layer's colour and its section of the palette. For what a layer does, ask its type's traits."""

    DATA = "Data"
    LEARNED = "Convolution and dense"
    POOLING = "Pooling and resizing"
    ACTIVATION = "Activation"
    NORMALIZATION = "Normalisation"
    SHAPE = "Shape and arithmetic"
    RECURRENT = "Recurrent and attention"
    LOSS = "Loss"
    METRIC = "Accuracy"
    OTHER = "Other"


class MyCaffeForm(Struct, frozen=True, kw_only=True):
    """How a layer type differs in MyCaffe. A field that is None is as in Caffe."""

    written: str | None = None  # the spelling that MyCaffe writes
    accepted: tuple[str, ...] | None = None  # all the spellings that it reads, in lower case
    blocks: tuple[str, ...] | None = None
    bottoms: Count | None = None
    tops: Count | None = None
    starter: str | None = None


class Preset(Struct, frozen=True):
    """Other starting values for a layer type, for what other frameworks have as a type of its own."""

    title: str
    starter: str  # in place of the type's own
    aliases: tuple[str, ...] = ()


class LayerType(Struct, frozen=True):
    """The declaration of a layer type: how it is written, and its traits.

    Code elsewhere asks about traits and never compares type names, so a new type behaves well once it is
    declared. Every trait's default suits a plain layer with no weights.
    """

    name: str  # Caffe's spelling where Caffe has the type
    family: Family
    description: str

    # How it is written.
    blocks: tuple[str, ...] = ()  # the LayerParameter attributes that it reads, its own first
    leftover_blocks: tuple[str, ...] = ()  # unread, but so usual in published nets that they get no warning
    bottoms: Count = ONE
    tops: Count = ONE
    bottom_per_top: bool = False  # it applies the same operation to each bottom, giving one top for each
    auto_top: bool = False  # Caffe supplies an unnamed top where the file gives none
    known_to: Dialect = EVERY
    mycaffe: MyCaffeForm = MyCaffeForm()
    fork_spellings: tuple[str, ...] = ()  # other names under which forks have the same layer
    v1: str = ""  # its name in `layers { type: ... }`
    v0: str = ""  # its name in `layers { layer { type: "..." } }`

    # A new layer of this type.
    starter: str = ""  # prototxt for its blocks, with values that work
    aliases: tuple[str, ...] = ()  # what people also call it; a search ignores case, spaces and a final "2d"
    presets: tuple[Preset, ...] = ()
    name_stem: str = ""  # "conv" gives conv1, conv2, ...; by default the type's name in lower case
    new_bottoms: int = 0  # how many bottoms its starter needs, if more than the fewest
    new_tops: tuple[str, ...] = ()  # names for its tops after the first, where its starter needs these
    sole_name: str = ""  # the unnumbered name of a layer that a net usually has once, at its end

    # Data layers.
    is_data: bool = False  # it brings data into the net or takes data out, rather than computing on it
    is_input: bool = False  # it only declares blobs, which the calling program fills
    is_constant: bool = False  # its tops are values that belong to the net, so it stays when deployed
    generates_data: bool = False  # fillers make its tops
    loads_batches: bool = False  # all its tops share one batch size
    bottoms_only_when_run: bool = False  # it takes bottoms in MyCaffe's RUN phase, and otherwise none
    has_label_tops: bool = False  # every top after the first is a label
    decodes_images: bool = False  # it reads image or video files, so the framework decides the colour order
    shapes_tops_once: bool = False  # Caffe shapes its tops at set-up, and not again on each pass

    # Losses and metrics.
    is_loss: bool = False
    is_metric: bool = False
    takes_label: bool = False  # it reads the label as its second bottom, though it is neither
    prediction_bottoms: int = 1  # how many of its first bottoms are predictions; the rest are labels
    label_bottom_only_in_training: bool = False  # a deploy net keeps it, with its first bottom only
    class_axis_block: str = "softmax_param"  # the block whose `axis` is the axis of the classes
    normalizes_by_batch: bool = False  # its default divisor is BATCH_SIZE, not VALID
    deploys_as: str = ""  # the type that replaces it in a deploy net, to turn scores into probabilities
    decoded_by: str = ""  # the type that a deploy net needs in order to make sense of its predictions

    # What it computes.
    is_activation: bool = False  # a non-linearity, or Dropout, whose top has its bottom's shape
    normalizes: bool = False  # it shifts or rescales its bottom, so it belongs with the layer before or after
    elementwise: bool = False  # each output is a fixed function of the same input value, so it has a curve
    gives_probabilities: bool = False  # its outputs sum to 1 along an axis
    gives_distances: bool = False  # it scores classes so that the lowest score is the best
    is_transposed: bool = False  # its window slides over its top, so a stride enlarges the image
    keeps_units: bool = False  # its outputs are comparable with its inputs, so they share a colour scale
    rounds_size: bool = False  # its settings say whether its output size is rounded up or down
    keeps_values: bool = False  # its tops hold the bottom's values in their order, whatever their shape
    copies_bottom: bool = False  # each top is the bottom, shape and all
    discards_bottoms: bool = False  # it exists only so that its bottoms are not outputs of the net
    records_bottoms: bool = False  # it saves its bottoms for later inspection
    keeps_history: bool = False  # it holds recent batches in memory
    shape_only_bottoms: tuple[int, ...] = ()  # the bottoms of which it reads the shape but not the values
    takes_sequences: bool = False  # its bottoms have an axis of time steps
    states: int = 0  # how many blobs of state it carries from one time step to the next
    runs_user_code: bool = False  # what it does is up to code that the user supplies
    test_range: tuple[float, float] | None = None  # input values that show its effect, if not the usual ones

    # Weights.
    has_weights: bool = False  # it has learned blobs, at least with some settings
    is_projection: bool = False  # it makes new features with learned weights: convolution, dense, recurrent
    holds_statistics: bool = False  # its blobs are running statistics, which the solver must not change
    loads_any_size: bool = False  # MyCaffe resizes its blobs to the stored ones
    weight_names: tuple[tuple[str, ...], ...] = ()  # its blobs' names, one tuple for each possible number
    # The variance that random weights in the layer before it need, so that values keep their size. None
    # leaves that to the layer after it.
    weight_gain: float | None = 1.0

    # Working in place, with the first top named as the first bottom.
    in_place: bool = False  # it is safe, and new layers are written so
    tolerates_in_place: bool = False  # the forward pass is right all the same, as for every activation
    rereads_bottom: bool = False  # at set-up it reads its bottom's shape again after shaping its top
    checks_bottom_once: bool = False  # it checks its bottom's shape at set-up only
    cannot_resize_in_place: bool = False  # it always fails if the top's shape differs from the bottom's
    shares_memory: bool = False  # a top that holds all of its one bottom is the same memory, not a copy

    # What the checks of training need. Settings can change these: see `params.net.training`.
    backward_reads_bottom: bool = False  # its backward pass needs the values of its bottoms
    backward_reads_sign: bool = False  # it needs only to know which of them are above 0
    backward_reads_top: bool = False  # it needs the values of its first top
    keeps_zero: bool = False  # bottoms of zeros give tops of zeros
    keeps_sign: bool = False  # an output that gets a gradient is above 0 just if its input is
    rectifies: bool = False  # it cuts values off, passes the rest unchanged, and has no gradient at 0
    is_positive: bool = False  # its outputs are all above 0
    needs_probabilities: bool = False  # it compares its second bottom with thresholds between 0 and 1

    def names_of_weights(self, count: int) -> tuple[str, ...]:
        """What to call each of a layer's learned blobs, given how many it has."""
        for names in (*self.weight_names, ("Weights",), ("Weights", "Biases")):
            if len(names) == count:
                return names
        return tuple(f"Weights {slot}" for slot in range(count))


# Stands in for a type that the dialect does not know, so that its traits can be asked for.
UNKNOWN_TYPE = LayerType("", Family.OTHER, "")
