"""Where an input comes from: a file, or an array or image in memory."""

from dataclasses import dataclass
from pathlib import Path

from numpy.typing import ArrayLike
from PIL.Image import Image


@dataclass(frozen=True, eq=False)
class InMemory:
    """An array, which is fed as it is, or an image, which is prepared. Messages call it by `name`."""

    name: str
    content: ArrayLike | Image

    def __str__(self) -> str:
        return self.name


Source = Path | InMemory
