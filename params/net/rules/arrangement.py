"""Moved to `params.net.rules.shape`."""

from params.net.rules.shape import chosen_axis, old_slice_axis

__all__ = ["chosen_axis", "old_slice_axis"]
