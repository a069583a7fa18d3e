"""How a net is trained."""

from __future__ import annotations

from typing import Annotated

from params.schema.declarations.net import NetParameter
from params.schema.declarations.solver_choices import (
    ApVersion,
    EvaluationType,
    LearningRatePolicy,
    RegularizationType,
    SnapshotFormat,
    SolverMode,
    SolverType,
    UpdateRule,
)
from params.schema.declarations.state import NetState
from params.schema.dialect import CAFFE, FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Between,
    Category,
    Description,
    Double,
    FilePath,
    InMyCaffe,
    Int64,
    OneOf,
    Only,
    Real,
    Scale,
    Step,
    Unset,
    UnusedWhen,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_NETS = Category("Nets")
_RATE = Category("Learning rate")
_UPDATES = Category("Updates")
_TESTING = Category("Testing")
_SNAPSHOTS = Category("Snapshots")
_LOGGING = Category("Logging")
_RUNNING = Category("Running")


class SolverParameter(Parameter, frozen=True, kw_only=True):
    net: Annotated[
        str,
        Description(
            "The file of the net to train and test. "
            "Its path is relative to where Caffe is started, not to this file."
        ),
        FilePath(),
        Only(CAFFE),
        _NETS,
        UnusedWhen("train_net", conflicts=True),
    ] = ""
    train_net: Annotated[
        str,
        Description(
            "The file of a net that is for training only. "
            "Give just one of net, train_net and their two inline forms."
        ),
        FilePath(),
        Only(CAFFE),
        _NETS,
        UnusedWhen("net", conflicts=True),
    ] = ""
    test_net: Annotated[
        tuple[str, ...],
        Description("Files of nets that are for testing only. Each needs a test_iter."),
        FilePath(),
        Only(CAFFE),
        _NETS,
    ] = ()
    weights: Annotated[
        tuple[str, ...],
        Description(
            "The .caffemodel files that training starts from; where they overlap, the last wins. "
            "Newer than Caffe 1.0."
        ),
        FilePath(),
        Only(CAFFE),
        _NETS,
    ] = ()
    net_param: Annotated[
        NetParameter | None,
        Description("The net to train and test, written out here instead of in a file."),
        _NETS,
    ] = None
    train_net_param: Annotated[
        NetParameter | None,
        Description("A net for training only, written out here instead of in a file."),
        _NETS,
    ] = None
    test_net_param: Annotated[
        tuple[NetParameter, ...],
        Description("Nets for testing only, written out here instead of in files. Each needs a test_iter."),
        _NETS,
    ] = ()
    train_state: Annotated[
        NetState | None, Description("The level and stages that pick the training net's layers."), _NETS
    ] = None
    test_state: Annotated[
        tuple[NetState, ...],
        Description("The level and stages that pick each test net's layers: one for each test net, or none."),
        _NETS,
    ] = ()

    base_lr: Annotated[
        Real,
        Description("The learning rate before lr_policy changes it. If the loss explodes, lower this first."),
        AtLeast(0),
        InMyCaffe(default=0.01),
        _RATE,
        Usual(1e-06, 1, Scale.LOG),
    ] = 0.0
    lr_policy: Annotated[
        str,
        Description(
            "How the learning rate changes as training goes on. Without one, Caffe fails at the first update."
        ),
        OneOf(LearningRatePolicy),
        InMyCaffe(default="step"),
        _RATE,
    ] = ""
    gamma: Annotated[
        Real,
        Description(
            "What the rate is multiplied by at each drop; for the inv and sigmoid policies, how fast the "
            "rate changes."
        ),
        InMyCaffe(default=0.1),
        _RATE,
        Usual(1e-05, 1, Scale.LOG),
        UnusedWhen("lr_policy", ("fixed", "poly")),
    ] = 0.0
    stepsize: Annotated[
        int,
        Description(
            "Iterations between drops for the step policy, or the midpoint of a sigmoid policy. Both need it "
            "above 0."
        ),
        InMyCaffe(default=100000),
        _RATE,
        Usual(100, 1000000, Scale.LOG),
        UsedWhen("lr_policy", ("step", "sigmoid", "sigmoid_inv")),
    ] = 0
    stepvalue: Annotated[
        tuple[int, ...],
        Description("The iterations, in rising order, at which the multistep policy drops the rate."),
        _RATE,
        Usual(100, 1000000, Scale.LOG),
        UsedWhen("lr_policy", "multistep"),
    ] = ()
    power: Annotated[
        Real,
        Description("The exponent of the poly and inv policies. At 0 they never lower the rate."),
        _RATE,
        Usual(0, 2),
        UsedWhen("lr_policy", ("poly", "inv")),
    ] = 0.0
    plateau_winsize: Annotated[
        tuple[int, ...],
        Description(
            "For each drop of the plateau policy in turn, how many iterations without progress it waits for."
        ),
        Only(FORKS),
        _RATE,
        Usual(100, 100000, Scale.LOG),
        UsedWhen("lr_policy", "plateau"),
    ] = ()

    type: Annotated[
        str | None,
        Description(
            "The rule that turns gradients into changes of the weights. "
            "Caffe needs the exact case, in quotes."
        ),
        OneOf(UpdateRule),
        Unset("SGD"),
        InMyCaffe(enum=True),
        _UPDATES,
    ] = None
    max_iter: Annotated[
        int,
        Description("Training ends after this many updates of the weights. It counts batches, not epochs."),
        InMyCaffe(default=500000),
        _UPDATES,
        Usual(100, 10000000, Scale.LOG),
    ] = 0
    momentum: Annotated[
        Real,
        Description(
            "How much of the last update carries into the next; 0.9 is usual. "
            "It is also Adam's β₁ and AdaDelta's decay."
        ),
        Step(0.01),
        _UPDATES,
        Usual(0, 0.99),
        UnusedWhen("type", ("AdaGrad", "RMSProp"), conflicts=True),
    ] = 0.0
    weight_decay: Annotated[
        Real,
        Description(
            "How hard weights are pulled towards zero, against overfitting. "
            "Each blob's decay_mult multiplies it."
        ),
        InMyCaffe(default=0.0005),
        _UPDATES,
        Usual(1e-06, 0.01, Scale.LOG),
    ] = 0.0
    regularization_type: Annotated[
        str,
        Description("Whether weight_decay penalises the squares of the weights or their absolute values."),
        OneOf(RegularizationType),
        _UPDATES,
        UnusedWhen("weight_decay", 0),
    ] = "L2"
    iter_size: Annotated[
        int,
        Description(
            "Batches whose gradients are averaged into one update. "
            "It acts as a larger batch without needing the memory."
        ),
        AtLeast(1),
        _UPDATES,
        Usual(1, 32),
    ] = 1
    clip_gradients: Annotated[
        Real,
        Description(
            "If the L2 norm of all gradients together is above this, they are scaled down to it. "
            "A negative value never clips."
        ),
        _UPDATES,
        Usual(0.1, 100, Scale.LOG),
    ] = -1.0
    momentum2: Annotated[
        Real,
        Description("Adam's β₂: how much of the running mean of squared gradients survives each update."),
        _UPDATES,
        Usual(0.9, 0.999),
        Step(0.001),
        UsedWhen("type", ("Adam", "AdamW")),
    ] = 0.999
    rms_decay: Annotated[
        Real,
        Description(
            "How much of RMSProp's running mean of squared gradients survives each update. "
            "It must be below 1."
        ),
        Between(0, 1),
        InMyCaffe(default=0.95),
        _UPDATES,
        Usual(0.8, 0.99),
        UsedWhen("type", "RMSProp"),
    ] = 0.99
    delta: Annotated[
        Real,
        Description("The small ε that keeps the divisor above zero in AdaGrad, RMSProp, AdaDelta and Adam."),
        _UPDATES,
        Usual(1e-12, 0.01, Scale.LOG),
        UsedWhen("type", ("AdaGrad", "RMSProp", "AdaDelta", "Adam", "AdamW")),
    ] = 1e-8
    adamw_decay: Annotated[
        Double,
        Description("The decay that AdamW applies straight to the weights, apart from the gradients."),
        Only(MYCAFFE),
        _UPDATES,
        Usual(0.0001, 1, Scale.LOG),
        UsedWhen("type", "AdamW"),
    ] = 0.1
    lbgfs_corrections: Annotated[
        int,
        Description(
            "Past steps that L-BFGS remembers, each costing two copies of the weights. "
            "The misspelt key is the real one."
        ),
        Only(MYCAFFE),
        _UPDATES,
        Usual(1, 1000, Scale.LOG),
        UsedWhen("type", "LBFGS"),
    ] = 100
    solver_type: Annotated[
        SolverType | None,
        Description("The old form of type, as a bare word. Caffe refuses a file that gives both."),
        Unset(SolverType.SGD),
        Only(CAFFE),
        _UPDATES,
        UnusedWhen("type", conflicts=True),
    ] = None

    test_iter: Annotated[
        tuple[int, ...],
        Description(
            "Batches in one round of testing, for each test net. Multiplied by the batch size, it should "
            "cover the test set."
        ),
        _TESTING,
        Usual(1, 10000, Scale.LOG),
    ] = ()
    test_interval: Annotated[
        int,
        Description(
            "Training iterations between rounds of testing. Caffe needs it above 0 if there is a test net."
        ),
        InMyCaffe(default=1000),
        _TESTING,
        Usual(10, 100000, Scale.LOG),
    ] = 0
    test_initialization: Annotated[
        bool,
        Description(
            "Also test before the first update, which shows early whether the test net fits in memory."
        ),
        _TESTING,
    ] = True
    test_compute_loss: Annotated[
        bool,
        Description("Also report the test net's total weighted loss, beside its separate outputs."),
        _TESTING,
    ] = False
    eval_type: Annotated[
        str,
        Description("Whether a round of testing scores a classifier or a detector."),
        OneOf(EvaluationType),
        Only(FORKS | MYCAFFE),
        InMyCaffe(enum=True),
        _TESTING,
    ] = "classification"
    ap_version: Annotated[
        str,
        Description(
            "How a detector's average precision is worked out. "
            "Scores from different methods cannot be compared."
        ),
        OneOf(ApVersion),
        Only(FORKS | MYCAFFE),
        InMyCaffe(enum=True),
        _TESTING,
        UsedWhen("eval_type", "detection"),
    ] = "Integral"
    show_per_class_result: Annotated[
        bool,
        Description("Log a detector's average precision for every class, not only their mean."),
        Only(FORKS | MYCAFFE),
        _TESTING,
        UsedWhen("eval_type", "detection"),
    ] = False
    accuracy_average_window: Annotated[
        int,
        Description(
            "Above 0, the accuracy reported is the mean of this many rounds. "
            "It starts from zeros, so early ones read low."
        ),
        Only(MYCAFFE),
        _TESTING,
    ] = 0
    use_training_net_for_testing: Annotated[
        bool,
        Description("Test with the training net itself, which saves the memory of a second net."),
        Only(MYCAFFE),
        _TESTING,
    ] = False
    use_test_net_for_running: Annotated[
        bool,
        Description("Run inference on the test net instead of building a separate RUN net."),
        Only(MYCAFFE),
        _TESTING,
    ] = False

    snapshot: Annotated[
        int,
        Description(
            "Iterations between saves of the weights and the solver's state. 0 saves none until training "
            "ends."
        ),
        InMyCaffe(default=10000),
        _SNAPSHOTS,
        Usual(10, 100000, Scale.LOG),
    ] = 0
    snapshot_prefix: Annotated[
        str,
        Description(
            "The start of each saved file's path; _iter_ and a number follow. Its folder must exist."
        ),
        FilePath(),
        _SNAPSHOTS,
    ] = ""
    snapshot_after_train: Annotated[
        bool,
        Description("Save once more when max_iter is reached, so that the final weights are not lost."),
        InMyCaffe(default=False),
        _SNAPSHOTS,
    ] = True
    snapshot_format: Annotated[
        SnapshotFormat, Description("The kind of file that weights and state are saved as."), _SNAPSHOTS
    ] = SnapshotFormat.BINARYPROTO
    snapshot_diff: Annotated[
        bool,
        Description("Save the gradients beside the weights, for debugging. It doubles the size of the file."),
        _SNAPSHOTS,
    ] = False
    snapshot_include_weights: Annotated[
        bool,
        Description(
            "Put the learned weights in each snapshot. A net with enable_lora_only saves just its adapters."
        ),
        Only(MYCAFFE),
        _SNAPSHOTS,
    ] = True
    snapshot_include_state: Annotated[
        bool,
        Description(
            "Put the solver's history in each snapshot, so that training can resume where it stopped."
        ),
        Only(MYCAFFE),
        _SNAPSHOTS,
    ] = True

    display: Annotated[
        int,
        Description("Iterations between log lines with the loss and the rate. 0 logs none."),
        _LOGGING,
        Usual(1, 10000, Scale.LOG),
    ] = 0
    average_loss: Annotated[
        int,
        Description(
            "The loss that is logged is the mean over this many iterations. Training is not affected."
        ),
        AtLeast(1),
        _LOGGING,
        Usual(1, 1000, Scale.LOG),
    ] = 1
    debug_info: Annotated[
        bool,
        Description(
            "With each display, log the mean magnitude of every blob and gradient. "
            "It shows where a NaN starts."
        ),
        _LOGGING,
    ] = False
    output_average_results: Annotated[
        bool,
        Description("Log one mean for each output of the training net, instead of every value in it."),
        Only(MYCAFFE),
        _LOGGING,
    ] = False
    enable_clip_gradient_status: Annotated[
        bool,
        Description("Log a line whenever clip_gradients scales the gradients down."),
        Only(MYCAFFE),
        _LOGGING,
    ] = False
    verbose_optimization_output: Annotated[
        bool,
        Description(
            "Log when solving starts and ends. Turn it off where the solver is called over and over."
        ),
        Only(MYCAFFE),
        _LOGGING,
    ] = True

    solver_mode: Annotated[
        SolverMode,
        Description("The kind of device that trains. Caffe's -gpu option overrides it."),
        Only(CAFFE),
        _RUNNING,
    ] = SolverMode.GPU
    device_id: Annotated[
        int,
        Description(
            "Which GPU to train on, counting from 0. The program that starts training can override it."
        ),
        InMyCaffe(default=1),
        _RUNNING,
        UsedWhen("solver_mode", SolverMode.GPU),
    ] = 0
    random_seed: Annotated[
        Int64,
        Description(
            "If 0 or more, it fixes the random numbers, so that a run can be repeated. cuDNN may still vary "
            "a little."
        ),
        InMyCaffe(miswritten="ransom_seed"),
        _RUNNING,
    ] = -1
    layer_wise_reduce: Annotated[
        bool,
        Description(
            "On several GPUs, exchange each layer's gradients while earlier layers are still working out "
            "theirs."
        ),
        Only(CAFFE),
        _RUNNING,
    ] = True
    custom_trainer: Annotated[
        str,
        Description(
            "Names a plug-in that runs training in place of the usual loop, such as one for reinforcement "
            "learning."
        ),
        Only(MYCAFFE),
        _RUNNING,
    ] = ""
    custom_trainer_properties: Annotated[
        str,
        Description(
            "The settings of custom_trainer, as key=value pairs with semicolons between them. Write ~ for a "
            "space."
        ),
        Only(MYCAFFE),
        _RUNNING,
    ] = ""
