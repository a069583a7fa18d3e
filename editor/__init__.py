"""The window and the command line."""

from netwright import __version__

__all__ = ["__version__"]
