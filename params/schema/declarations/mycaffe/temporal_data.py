"""The layer that loads time series."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.state import Phase
from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    Category,
    Description,
    Double,
    FilePath,
    InMyCaffe,
    Scale,
    UInt,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter

_ORDER = Category("Order of samples")
_TOPS = Category("Extra tops")
_LOADING = Category("Loading")
_DEBUG = Category("Debugging")


@naming(mycaffe="DataTemporalParameter.SOURCE_TYPE")
class TemporalSource(Choice):
    PATH_NPY_FILE = 0, "A folder of NumPy files, one for each kind of variable and split, with an XML schema."
    SQL_DB = 1, "A data set in MyCaffe's SQL database."
    DIRECT = 2, "Series that the calling program has already put into MyCaffe's memory."


@naming(mycaffe="DataTemporalParameter.TARGET_SOURCE")
class TargetSource(Choice):
    FUTURE = 0, "The steps after the window of history, as in ordinary forecasting."
    HISTORICAL = 1, "The steps within the window of history, for a net that gives an output at each of them."


class DataTemporalParameter(Parameter, frozen=True, kw_only=True):
    """An item is one series, such as a customer or a share; a value is one point in its time."""

    known_to: ClassVar = MYCAFFE

    source: Annotated[
        str, Description("The folder of NumPy files or a data set's name, as source_type says."), FilePath()
    ] = ""
    source_type: Annotated[
        TemporalSource, Description("Where the series are kept, and so what source means.")
    ] = TemporalSource.PATH_NPY_FILE
    batch_size: Annotated[
        UInt, Description("How many windows of time one pass gives."), Usual(1, 512, Scale.BINARY)
    ] = 0
    num_historical_steps: Annotated[
        UInt, Description("The length of the past that the net is shown in each window.")
    ] = 0
    num_future_steps: Annotated[
        UInt, Description("The length of the forecast that follows the past in each window.")
    ] = 0
    target_source: Annotated[
        TargetSource, Description("Which part of the window the target is taken from.")
    ] = TargetSource.FUTURE
    forced_phase: Annotated[
        Phase | None,
        Description("Load this phase's split of the data, whichever phase the net runs in."),
        InMyCaffe(refuses=(Phase.NONE, Phase.ALL)),
    ] = None
    shuffle_item_data: Annotated[
        bool, Description("Pick the series at random instead of in turn."), _ORDER
    ] = True
    shuffle_value_data: Annotated[
        bool, Description("Start each window at a random time instead of moving on steadily."), _ORDER
    ] = True
    seed: Annotated[
        UInt | None,
        Description("Fixes the random picks of series and times, so that a run can be repeated."),
        _ORDER,
    ] = None
    enable_column_major_ordering: Annotated[
        bool,
        Description(
            "Go through all series at one time before moving on, instead of through one series' times first."
        ),
        _ORDER,
    ] = False
    enforce_time_sync: Annotated[
        bool,
        Description(
            "Give every window in a batch the same time, even when times are shuffled. For column-major "
            "ordering."
        ),
        _ORDER,
        UsedWhen("enable_column_major_ordering", True),
    ] = False
    value_start_index_override: Annotated[
        int,
        Description("If 0 or more, windows are read from this position in time instead of the usual one."),
        _ORDER,
    ] = -1
    value_step_size: Annotated[
        int,
        Description(
            "How many steps the window moves on at a time. Used only with column-major ordering and "
            "unshuffled times."
        ),
        _ORDER,
        UsedWhen("enable_column_major_ordering", True),
    ] = 1
    output_target_historical: Annotated[
        bool, Description("Add a top with the target's values during the past steps."), _TOPS
    ] = False
    output_time: Annotated[bool, Description("Add a top with the time stamps of each window."), _TOPS] = False
    output_mask: Annotated[
        bool, Description("Add a top that holds 1 where the window has valid data."), _TOPS
    ] = False
    output_item_ids: Annotated[
        bool,
        Description(
            "Add a top that says which series each window comes from. It needs SQL_DB and column-major "
            "ordering."
        ),
        _TOPS,
        UsedWhen("enable_column_major_ordering", True),
    ] = False
    max_load_percent: Annotated[
        Double,
        Description(
            "The share of the data to hold in memory. Despite the name it is a fraction: 1 loads everything."
        ),
        _LOADING,
    ] = 1.0
    chunk_count: Annotated[
        UInt,
        Description("How many records the background loader reads at a time. Keep it above batch_size."),
        _LOADING,
    ] = 1024
    drip_refresh_rate_in_sec: Annotated[
        int,
        Description(
            "Seconds between swaps of loaded data for fresh, when only a part is in memory. 0 never swaps."
        ),
        _LOADING,
    ] = 0
    ignore_future_data: Annotated[
        bool,
        Description(
            "Load no future steps, for forecasting from the newest data in a database, where there are none "
            "yet."
        ),
        _LOADING,
    ] = False
    enable_input_denan: Annotated[
        bool, Description("Replace NaN and infinite inputs by 0. It does not apply to NumPy files."), _LOADING
    ] = False
    input_denan_notify_count: Annotated[
        int,
        Description(
            "Limits the warnings that are logged when enable_input_denan finds such values; 0 logs none."
        ),
        _LOADING,
        UsedWhen("enable_input_denan", True),
    ] = 0
    verify_time_sync: Annotated[
        bool,
        Description(
            "Fail if the windows of a batch do not share their times. With shuffled times it needs "
            "enforce_time_sync."
        ),
        _DEBUG,
    ] = False
    enable_debug_output_image: Annotated[
        bool, Description("Save pictures of each batch in debug_output_path, which slows every pass."), _DEBUG
    ] = False
    enable_debug_output_stat: Annotated[
        bool,
        Description("Save statistics of each batch in debug_output_path, which slows every pass."),
        _DEBUG,
    ] = False
    debug_output_path: Annotated[
        str,
        Description(
            "The folder for debugging pictures and statistics. It is needed when either is turned on."
        ),
        FilePath(),
        _DEBUG,
    ] = ""
