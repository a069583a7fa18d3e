"""Every parameter class and enum. A class that is added to one of these modules is exported at once."""

# ruff: noqa: F403
from typing import TYPE_CHECKING

from params.schema.choice import Choice
from params.schema.declarations.activation import *
from params.schema.declarations.annotation import *
from params.schema.declarations.arrangement import *
from params.schema.declarations.augmentation import *
from params.schema.declarations.blob import *
from params.schema.declarations.blocks import *
from params.schema.declarations.data import *
from params.schema.declarations.database import *
from params.schema.declarations.debug import *
from params.schema.declarations.dense import *
from params.schema.declarations.detection import *
from params.schema.declarations.engine import *
from params.schema.declarations.file_data import *
from params.schema.declarations.filler import *
from params.schema.declarations.kernel import *
from params.schema.declarations.label_map import *
from params.schema.declarations.layer import *
from params.schema.declarations.learning import *
from params.schema.declarations.legacy import *
from params.schema.declarations.loss import *
from params.schema.declarations.lrn import *
from params.schema.declarations.multibox import *
from params.schema.declarations.mycaffe.activation import *
from params.schema.declarations.mycaffe.blocks import *
from params.schema.declarations.mycaffe.common import *
from params.schema.declarations.mycaffe.data import *
from params.schema.declarations.mycaffe.forecasting import *
from params.schema.declarations.mycaffe.fusion import *
from params.schema.declarations.mycaffe.learned import *
from params.schema.declarations.mycaffe.liquid import *
from params.schema.declarations.mycaffe.loss import *
from params.schema.declarations.mycaffe.metric import *
from params.schema.declarations.mycaffe.normalization import *
from params.schema.declarations.mycaffe.recurrent import *
from params.schema.declarations.mycaffe.shape import *
from params.schema.declarations.mycaffe.temporal_data import *
from params.schema.declarations.mycaffe.text_data import *
from params.schema.declarations.mycaffe.transformer import *
from params.schema.declarations.net import *
from params.schema.declarations.normalization import *
from params.schema.declarations.optional import *
from params.schema.declarations.recurrent import *
from params.schema.declarations.resizing import *
from params.schema.declarations.solver import *
from params.schema.declarations.solver_choices import *
from params.schema.declarations.solver_state import *
from params.schema.declarations.state import *
from params.schema.declarations.transformation import *
from params.schema.parameter import Parameter

if not TYPE_CHECKING:  # type checkers follow the imports instead
    __all__ = [
        name
        for name, value in dict(globals()).items()
        if isinstance(value, type) and issubclass(value, Parameter | Choice)
    ]
