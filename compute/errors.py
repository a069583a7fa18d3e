"""Why a computation did not finish."""


class ComputeError(Exception):
    """The message is for the user. `layer` is the index of the layer at fault, where one is."""

    def __init__(self, message: str, layer: int | None = None) -> None:
        super().__init__(message)
        self.layer = layer


def require_type(name: str, value: object, kind: type, advice: str) -> None:
    """Raise a TypeError that names a wrong argument and says how to get a right one."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}. {advice}")


class NotComputed(ComputeError):
    """Nothing is wrong with the layer, but Netwright cannot compute it. A preview says so calmly."""


class OutOfMemory(ComputeError):
    """The device had no room. The same work may succeed once something has been freed."""


class Cancelled(ComputeError):
    def __init__(self) -> None:
        super().__init__("The run was cancelled.")
