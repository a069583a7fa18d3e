"""The former home of these names, until the window imports them from their own modules."""

from params.net.change import Rewrite
from params.rewrites.porting.inputs import UnknownSizes

__all__ = ["Rewrite", "UnknownSizes"]
