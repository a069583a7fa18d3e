"""The question that is asked when trained weights meet an image and no file says how to prepare it."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QRadioButton,
    QWidget,
)

from compute.inputs.options import ImageOptions, Preprocessing
from editor.dialogs import choose_file
from editor.markup import menu_text, plain, plain_label
from editor.preview.options import MEAN_FILES, read_numbers
from editor.theme import theme

_USUAL = {
    "ImageNet, as in Caffe's models: minus 104 117 123": ImageOptions((104, 117, 123)),
    "ImageNet, as in VGG: minus 103.939 116.779 123.68": ImageOptions((103.939, 116.779, 123.68)),
    "ImageNet, as in MobileNet: the same, times 0.017": ImageOptions((103.94, 116.78, 123.68), scale=0.017),
    "From −1 to 1: minus 127.5, times 1/127.5": ImageOptions((127.5,), scale=1 / 127.5),
    "From 0 to 1: times 1/255": ImageOptions(scale=1 / 255),
    "As it is: from 0 to 255": ImageOptions((0,)),
}
_MOST_MEAN_FILES = 5


class PreprocessingDialog(QDialog):
    chosen = Signal(object)  # ImageOptions

    def __init__(self, parent: QWidget, reason: str, stated: Preprocessing, folders: Sequence[Path]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Prepare the Image")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(480)
        form = QFormLayout(self)
        form.addRow(plain_label(plain(reason), wrap=True))
        found = {path.absolute() for folder in folders for path in folder.glob("*.binaryproto")}
        offers = [(f"Minus {path.name}", ImageOptions(mean_file=str(path))) for path in sorted(found)]
        offers = [*offers[:_MOST_MEAN_FILES], *_USUAL.items()]
        # A scale that the files do state holds, whichever mean is taken.
        self._offers = [o if stated.scale == 1 else replace(o, scale=stated.scale) for _, o in offers]
        self._choices = QButtonGroup(self)
        for number, (title, _) in enumerate(offers):
            form.addRow(button := QRadioButton(menu_text(title)))
            self._choices.addButton(button, number)
        self._mean, self._scale = QLineEdit(), QLineEdit()
        for name, line in (("Mean", self._mean), ("Scale", self._scale)):
            line.setAccessibleName(name)
            form.addRow(name, line)
        self._rgb = QCheckBox("The net takes RGB, not Caffe's BGR")
        self._rgb.setChecked(not stated.bgr)
        form.addRow(self._rgb)
        self._error_label = plain_label(wrap=True)
        self._error_label.setStyleSheet(f"color: {theme().error}")
        form.addRow(self._error_label)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        find = buttons.addButton("Find a Mean File…", QDialogButtonBox.ButtonRole.ActionRole)
        find.clicked.connect(lambda: self._find_mean_file(folders[0], stated.scale))
        buttons.accepted.connect(self._confirm)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)
        self._choices.idToggled.connect(self._show_choice)
        self._choices.button(0).setChecked(True)

    def _show_choice(self) -> None:
        offer = self._offers[self._choices.checkedId()]
        self._mean.setText(" ".join(f"{value:g}" for value in offer.mean))
        self._mean.setPlaceholderText(plain(Path(offer.mean_file).name) or "none")
        self._scale.setText(f"{offer.scale:.8g}")

    def _find_mean_file(self, folder: Path, scale: float) -> None:
        if path := choose_file(self, "Find a Mean File", folder, MEAN_FILES):
            self.chosen.emit(ImageOptions((), str(path), scale, not self._rgb.isChecked()))
            self.accept()

    def _confirm(self) -> None:
        try:
            mean, scale = read_numbers(self._mean, 3), read_numbers(self._scale, 1)
        except ValueError as error:
            self._error_label.setText(str(error))
            return
        mean_file = "" if mean else self._offers[self._choices.checkedId()].mean_file
        self.chosen.emit(ImageOptions(mean, mean_file, scale[0] if scale else 1, not self._rgb.isChecked()))
        self.accept()
