"""Moved to `params.net.rules.normalization`."""

from params.net.rules.normalization import BATCH_NORM_STATISTICS, scales_and_shifts

__all__ = ["BATCH_NORM_STATISTICS", "scales_and_shifts"]
