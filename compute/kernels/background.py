"""Whether kernels are being compiled in the background. It is apart, so that it can be set without numba."""

from threading import Event

in_background = Event()
