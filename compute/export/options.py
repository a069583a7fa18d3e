"""What a user can choose about an export. It imports neither NumPy nor onnx."""

from msgspec import Struct

DEFAULT_OPSET, OLDEST_OPSET, NEWEST_OPSET = 13, 11, 21


class ExportOptions(Struct, frozen=True, kw_only=True):
    opset: int = DEFAULT_OPSET
    dynamic_batch: bool = False
    embed_preprocessing: bool = False  # the graph takes RGB pixels from 0 to 255, and prepares them itself
    seed: int = 0  # for the proof's input

    def __post_init__(self) -> None:
        if not isinstance(self.opset, int) or not OLDEST_OPSET <= self.opset <= NEWEST_OPSET:
            raise ValueError(f"The opset must be a whole number from {OLDEST_OPSET} to {NEWEST_OPSET}.")
