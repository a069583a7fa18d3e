"""The pop-up form for the size and values of the input, and for how an image is prepared."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from compute.inputs.options import Fit, ImageOptions, Preprocessing, parse_number
from compute.preview.request import InputOptions
from editor.dialogs import choose_file
from editor.markup import menu_text, plain_label
from params.net.shapes import parse_shape

MEAN_FILES = "Mean images (*.binaryproto *.npy)"


class OptionsForm(QWidget):
    """Edits the InputOptions. It emits `edited` after each change, unless a field cannot be read."""

    edited = Signal(object)  # the new InputOptions

    def __init__(self) -> None:
        super().__init__()
        self._source = InputOptions()
        self._mean_file: Path | None = None
        self._folder = Path()  # where to look for a mean file
        self._form = QFormLayout(self)
        self._size = self._line("Size", "from the net; e.g. 32×48")
        self._amplitude = self._line("Amplitude", "automatic")
        self._batch = self._count("Batch", 1, 1024)
        self._seed = self._count("Seed", 0, 999_999)
        self._stated = QCheckBox("Prepare images as the net or its weights say")
        self._stated.setAccessibleName(self._stated.text())
        self._stated.clicked.connect(self.commit)
        self._form.addRow(self._stated)
        self._fit = self._choice("Resize", [fit.value for fit in Fit])
        self._order = self._choice("Channel order", ["BGR", "RGB"])
        self._mean = self._line("Mean", "none; e.g. 104 117 123")
        self._mean_button = QPushButton()
        self._mean_button.clicked.connect(self._choose_mean_file)
        self._add("Mean file", self._mean_button)
        self._scale = self._line("Scale", "1")
        self._error_label = plain_label(wrap=True)
        self._form.addRow(self._error_label)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 50)

    def _add(self, name: str, widget: QWidget) -> None:
        widget.setAccessibleName(name)
        self._form.addRow(name, widget)

    def _line(self, name: str, placeholder: str) -> QLineEdit:
        line = QLineEdit(placeholderText=placeholder)
        line.editingFinished.connect(self.commit)
        self._add(name, line)
        return line

    def _count(self, name: str, least: int, most: int) -> QSpinBox:
        box = QSpinBox(minimum=least, maximum=most)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(self.commit)
        self._add(name, box)
        return box

    def _choice(self, name: str, choices: list[str]) -> QComboBox:
        box = QComboBox()
        box.addItems(choices)
        box.activated.connect(self.commit)
        self._add(name, box)
        return box

    def focusNextPrevChild(self, forward: bool) -> bool:
        """The menu that holds the form would take Tab for itself."""
        stops = [
            child
            for child in self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus and child.isEnabled() and child.isVisible()
        ]
        if not forward:
            stops.reverse()
        here = next((place for place, stop in enumerate(stops) if stop.hasFocus()), -1)
        stops[(here + 1) % len(stops)].setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def open_on(self, source: InputOptions, stated: Preprocessing, folder: Path) -> None:
        """Show the user's own preparation or, while there is none, the one that the files state."""
        self._folder = folder
        self._source, own = source, source.image_options
        self._stated.setChecked(own is None)
        if own is None:
            own = ImageOptions(stated.mean, str(stated.mean_file or ""), stated.scale)
        self._fit.setCurrentText((own.fit or stated.fit).value)
        bgr = stated.bgr if own.bgr is None else own.bgr
        self._order.setCurrentText("BGR" if bgr else "RGB")
        self._mean.setText(" ".join(f"{value:.9g}" for value in own.mean))
        self._scale.setText(f"{own.scale:.9g}")
        self._mean_file = Path(own.mean_file) if own.mean_file else None
        self.commit()

    def _refresh(self, error_text: str) -> None:
        for widget in (self._fit, self._order, self._mean, self._mean_button, self._scale):
            widget.setEnabled(not self._stated.isChecked())
        self._mean_button.setText(
            f"Remove {menu_text(self._mean_file.name)}" if self._mean_file else "Choose…"
        )
        self._error_label.setText(error_text)
        self._form.setRowVisible(self._error_label, bool(error_text))

    def _choose_mean_file(self) -> None:
        self._mean_file = (
            None if self._mean_file else choose_file(self, "Mean File", self._folder, MEAN_FILES)
        )
        self.commit()

    def commit(self) -> None:
        try:
            size = parse_shape(self._size.text()) if self._size.text().strip() else ()
            if len(size) > 2:
                raise ValueError
        except ValueError:
            self._refresh("Size is a height and a width, such as 32×48, or one number for both.")
            return
        try:
            amplitude = read_numbers(self._amplitude, 1)
            image_options = None if self._stated.isChecked() else self._image_options()
        except ValueError as error:
            self._refresh(str(error))
            return
        self._source = replace(
            self._source,
            test_pattern=replace(
                self._source.test_pattern,
                amplitude=amplitude[0] if amplitude else None,
                seed=self._seed.value(),
            ),
            size=(size[0], size[-1]) if size else None,
            batch=self._batch.value(),
            image_options=image_options,
        )
        self._refresh("")
        self.edited.emit(self._source)

    def _image_options(self) -> ImageOptions:
        """The user's own preparation. Raises ValueError if a number cannot be read."""
        mean, scale = read_numbers(self._mean, 3), read_numbers(self._scale, 1)
        is_bgr, fit = self._order.currentText() == "BGR", Fit(self._fit.currentText())
        return ImageOptions(mean, str(self._mean_file or ""), scale[0] if scale else 1, is_bgr, fit)


def read_numbers(line: QLineEdit, most: int) -> tuple[float, ...]:
    """The numbers in a field. Raises ValueError, also for a comma that could be a decimal comma."""
    wanted = "a number" if most == 1 else f"up to {most} numbers, with spaces between"
    error = ValueError(f"{line.accessibleName()} takes {wanted}. Write fractions with a point.")
    try:
        numbers = tuple(map(parse_number, line.text().replace(", ", " ").split()))
    except ValueError:
        raise error from None
    if len(numbers) > most:
        raise error
    return numbers
