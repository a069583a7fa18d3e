"""Train the example shapes.caffemodel with a real Caffe, on pictures that are drawn here.

    python -m tools.train_shapes PATH/TO/caffe

It writes the weights, the class names and a sample picture to resources/examples. That takes a few minutes.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

EXAMPLES = Path(__file__).parents[1] / "resources" / "examples"
CLASSES = ("circle", "ring", "triangle", "square", "star", "cross")
PICTURES = {"train": 9000, "test": 1000}
_SIDE = 192  # twice the net's input, which smooths the edges as Caffe shrinks the picture
_LEAST_CONTRAST = 110


def outline(shape: str) -> NDArray[np.complex128]:
    """The corners of a shape around 0, as complex numbers no further out than 1."""
    if shape == "cross":
        return np.outer(1j ** np.arange(4), [0.95 - 0.28j, 0.95 + 0.28j, 0.28 + 0.28j]).ravel()
    radii = {"triangle": [1] * 3, "square": [1] * 4, "star": [1, 0.42] * 5}.get(shape, [0.85] * 64)
    return np.asarray(radii * np.exp(2j * np.pi * np.arange(len(radii)) / len(radii)))


def draw(shape: str, random: np.random.Generator, colours: NDArray[np.int64] | None = None) -> Image.Image:
    """A shape on a gradient, among lines and spots. `colours` are the gradient's two and the shape's."""
    while colours is None or np.linalg.norm(colours[:2] - colours[2], axis=1).min() < _LEAST_CONTRAST:
        colours = random.integers(0, 256, (3, 3))
    ramp = np.linspace(colours[0], colours[1], _SIDE).astype(np.uint8)
    picture = Image.fromarray(np.tile(ramp[:, None], (1, _SIDE, 1)))
    pen = ImageDraw.Draw(picture)
    for _ in range(random.integers(4)):
        pen.line(random.uniform(0, _SIDE, 4).tolist(), tuple(random.integers(0, 256, 3)), 2)
    for _ in range(random.integers(12)):
        centre = random.uniform(0, _SIDE, 2).tolist()
        pen.circle(centre, random.uniform(1, 4), tuple(random.integers(128, 256, 3)))
    radius = random.uniform(0.25, 0.46) * _SIDE
    middle = complex(*random.uniform(radius, _SIDE - radius, 2))
    corners = middle + outline(shape) * radius * np.exp(2j * np.pi * random.random())
    mask = Image.new("L", picture.size)
    ImageDraw.Draw(mask).polygon([(corner.real, corner.imag) for corner in corners], 255)
    if shape == "ring":
        ImageDraw.Draw(mask).circle((middle.real, middle.imag), radius * random.uniform(0.4, 0.7), 0)
    picture.paste(tuple(colours[2].tolist()), mask=mask)
    return picture.transpose(Image.Transpose.ROTATE_90) if random.random() < 0.5 else picture


def write_sample() -> None:
    night_and_gold = np.array([[20, 30, 110], [190, 70, 120], [255, 210, 60]])
    draw("star", np.random.default_rng(7), night_and_gold).save(EXAMPLES / "shapes_star.png")


def train(caffe: str, folder: Path) -> None:
    random = np.random.default_rng(0)
    for part, count in PICTURES.items():
        lines = []
        for number in range(count):
            name, label = f"{part}{number}.jpg", number % len(CLASSES)
            draw(CLASSES[label], random).save(folder / name, quality=90)
            lines.append(f"{name} {label}\n")
        (folder / f"{part}.txt").write_text("".join(lines))
    shutil.copy(EXAMPLES / "shapes_train.prototxt", folder)
    subprocess.run([caffe, "train", "--solver", EXAMPLES / "shapes_solver.prototxt"], cwd=folder, check=True)
    shutil.copy(next(folder.glob("*.caffemodel")), EXAMPLES / "shapes.caffemodel")


if __name__ == "__main__":
    (EXAMPLES / "shapes_labels.txt").write_text("\n".join(CLASSES) + "\n")
    write_sample()
    with TemporaryDirectory() as scratch:
        train(sys.argv[1], Path(scratch))
