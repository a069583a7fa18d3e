"""Liquid neural nets, whose state changes in continuous time."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.dialect import MYCAFFE
from params.schema.markers import Between, Category, Description, NeverUsed
from params.schema.parameter import Parameter

_NEURONS = Category("Initial values: neurons")
_SYNAPSES = Category("Initial values: links between neurons")
_SENSORY = Category("Initial values: links from the input")


@naming(mycaffe="CfcParameter.CELL_TYPE", any_case=True)
class CellType(Choice):
    CFC = (
        0,
        "The closed-form cell, set up by cfc_unit_param. It needs no solver, and is the faster.",
        MYCAFFE,
        ("CFC", "0"),
    )
    LTC = (
        1,
        "The liquid time-constant cell, set up by ltc_unit_param. It solves an equation at each step.",
        MYCAFFE,
        ("LTC", "1"),
    )


class CfcParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    input_features: Annotated[
        int,
        Description(
            "The number of features at each step. Above twice the bottom's, the time since each was last "
            "seen is fed to the cell too."
        ),
    ] = 0
    hidden_size: Annotated[
        int,
        Description(
            "Meant as the size of the state carried from step to step, but the layer goes by the "
            "hidden_size in its cell's block."
        ),
        NeverUsed(),
    ] = 0
    output_features: Annotated[
        int, Description("How many values a final dense layer makes of the state.")
    ] = 0
    cell_type: Annotated[
        CellType, Description("Which cell runs at each step, and so which other block is read.")
    ] = CellType.CFC
    return_sequences: Annotated[
        bool, Description("Give an output for every time step, not just one for the whole sequence.")
    ] = False


@naming(mycaffe="CfcUnitParameter.ACTIVATION", any_case=True)
class BackboneActivation(Choice):
    SILU = 0, "Each value times its own sigmoid.", MYCAFFE, ("SILU", "0")
    RELU = 1, "Set negative values to zero.", MYCAFFE, ("RELU", "1")
    TANH = 2, "Squeeze values into the range −1 to 1.", MYCAFFE, ("TANH", "2")
    GELU = 3, "A smooth ReLU based on the normal distribution.", MYCAFFE, ("GELU", "3")
    LECUN = 4, "A stretched tanh, 1.7159 · tanh(2x/3).", MYCAFFE, ("LECUN", "4")


_InputSize = Annotated[
    int, Description("How many features the cell is given at each step, not counting its own state.")
]


class CfcUnitParameter(Parameter, frozen=True, kw_only=True):
    """The backbone is the stack of dense layers that input and state pass through first."""

    known_to: ClassVar = MYCAFFE

    input_size: _InputSize = 0
    hidden_size: Annotated[int, Description("The size of the state, and so of the cell's output.")] = 0
    backbone_layers: Annotated[
        int, Description("How many dense layers input and state pass through before the time gate.")
    ] = 1
    backbone_units: Annotated[
        int,
        Description(
            "The width of each of the backbone's layers. The default of 1 is too narrow to be of use."
        ),
    ] = 1
    backbone_activation: Annotated[
        BackboneActivation, Description("The function after each of the backbone's layers.")
    ] = BackboneActivation.SILU
    backbone_dropout_ratio: Annotated[
        float, Description("The share of the backbone's values that are zeroed in training."), Between(0, 1)
    ] = 0.0
    no_gate: Annotated[
        bool,
        Description(
            "Add the time-gated candidate state to the other one in full, instead of blending the two."
        ),
    ] = False
    minimal: Annotated[
        bool,
        Description(
            "Meant to choose the simplest form of the cell. MyCaffe reads the key, but the layer does not "
            "use it."
        ),
        NeverUsed(),
    ] = False


class LtcUnitParameter(Parameter, frozen=True, kw_only=True):
    """Each learned quantity starts at random between its `_init_min` and `_init_max`."""

    known_to: ClassVar = MYCAFFE

    input_size: _InputSize = 0
    hidden_size: Annotated[
        int,
        Description("The number of neurons, all linked to each other, so that weights grow with its square."),
    ] = 256
    ode_unfolds: Annotated[
        int,
        Description(
            "How many solver steps make one time step. More is closer to the true solution, and slower in "
            "proportion."
        ),
    ] = 6
    epsilon: Annotated[
        float, Description("A small number added to the solver's divisor to keep it above zero.")
    ] = 1e-8
    gleak_init_min: Annotated[
        float,
        Description("The lowest initial leak conductance, which sets how fast a neuron returns to rest."),
        _NEURONS,
    ] = 0.001
    gleak_init_max: Annotated[
        float, Description("The highest initial leak conductance; a leakier neuron forgets sooner."), _NEURONS
    ] = 1.0
    vleak_init_min: Annotated[
        float,
        Description("The lowest initial resting potential, the state that a neuron drifts to without input."),
        _NEURONS,
    ] = -0.2
    vleak_init_max: Annotated[
        float,
        Description(
            "The highest initial resting potential. Keep the range around zero for an unbiased start."
        ),
        _NEURONS,
    ] = 0.2
    cm_init_min: Annotated[
        float, Description("The lowest initial membrane capacitance, which is a neuron's inertia."), _NEURONS
    ] = 0.4
    cm_init_max: Annotated[
        float,
        Description("The highest initial membrane capacitance; more makes the state change more slowly."),
        _NEURONS,
    ] = 0.6
    w_init_min: Annotated[
        float,
        Description(
            "The lowest initial strength of a link between neurons. It is a conductance, so keep it positive."
        ),
        _SYNAPSES,
    ] = 0.001
    w_init_max: Annotated[
        float,
        Description(
            "The highest initial strength of a link between neurons; more couples them more tightly."
        ),
        _SYNAPSES,
    ] = 1.0
    sigma_init_min: Annotated[
        float,
        Description("The lowest initial steepness of the sigmoid that opens a link between neurons."),
        _SYNAPSES,
    ] = 3.0
    sigma_init_max: Annotated[
        float,
        Description(
            "The highest initial steepness of the sigmoid that opens a link between neurons; a steep link "
            "acts like a switch."
        ),
        _SYNAPSES,
    ] = 8.0
    mu_init_min: Annotated[
        float,
        Description("The lowest initial midpoint: the sending neuron's state at which a link is half open."),
        _SYNAPSES,
    ] = 0.3
    mu_init_max: Annotated[
        float,
        Description(
            "The highest initial midpoint; a higher one needs a more excited neuron to open the link."
        ),
        _SYNAPSES,
    ] = 0.8
    sensory_w_init_min: Annotated[
        float,
        Description(
            "The lowest initial strength of a link from an input. It is a conductance, so keep it positive."
        ),
        _SENSORY,
    ] = 0.001
    sensory_w_init_max: Annotated[
        float,
        Description(
            "The highest initial strength of a link from an input; more lets the input drive the state "
            "harder."
        ),
        _SENSORY,
    ] = 1.0
    sensory_sigma_init_min: Annotated[
        float,
        Description("The lowest initial steepness of the sigmoid that opens a link from an input."),
        _SENSORY,
    ] = 3.0
    sensory_sigma_init_max: Annotated[
        float,
        Description(
            "The highest initial steepness of the sigmoid that opens a link from an input; a steep link "
            "reacts to a narrow band of input."
        ),
        _SENSORY,
    ] = 8.0
    sensory_mu_init_min: Annotated[
        float,
        Description("The lowest initial midpoint: the input value at which a link is half open."),
        _SENSORY,
    ] = 0.3
    sensory_mu_init_max: Annotated[
        float,
        Description("The highest initial midpoint. The range should suit the scale of the input."),
        _SENSORY,
    ] = 0.8
