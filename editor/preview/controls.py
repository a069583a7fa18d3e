"""The row of controls above the picture. It holds what the user chose."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QSpinBox,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from compute.inputs.options import ARRAY_SUFFIXES, IMAGE_SUFFIXES, Pattern, Preprocessing
from compute.preview.cards import Preview
from compute.preview.request import InputOptions, Route, Shown, ViewOptions
from editor.markup import menu_text, plain
from editor.preview.options import OptionsForm

_FILE_FILTER = f"Images and arrays (*{' *'.join(IMAGE_SUFFIXES + ARRAY_SUFFIXES)});;All files (*)"
_LEAST_ROW_WIDTH = 500  # in a small window the properties give way first
_LEAST_WIDTH = 24  # so that a control that appears never forces the window wider
_MOST_FILE_ENTRIES = 12


class Controls(QWidget):
    """Holds the InputOptions (`source`) and the ViewOptions, and emits `changed` when either changes."""

    changed = Signal()

    def __init__(self, stated: Callable[[], Preprocessing]) -> None:
        super().__init__()
        self.source, self.view_options = InputOptions(), ViewOptions()
        self._stated = stated
        self._route_chosen = False
        self._offered: tuple[tuple[Shown, str], ...] = ()
        self._inputs: tuple[str, ...] = ()
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(12, 4, 12, 0)
        self._row.setSpacing(5)
        self.setMinimumWidth(_LEAST_ROW_WIDTH)

        self._input = QPushButton()
        self._input.setMenu(QMenu(self._input))
        self._input.menu().aboutToShow.connect(self._fill_input_menu)
        self._add(self._input, "Input", "The input: a test pattern, an image or an array")
        self._route = QComboBox()
        self._route.addItems([route.value for route in Route])
        self._route.activated.connect(self._choose_route)
        self._add(self._route, "Route", "Give the input to this layer, or to the start of the net")
        self._options = QPushButton("Options")
        self._options.setMenu(QMenu(self._options))
        self._options.menu().aboutToShow.connect(self._open_options)
        self._form: OptionsForm | None = None
        self._add(
            self._options, "Input options", "Size, amplitude, batch, seed, and how an image is prepared"
        )
        self._row.addStretch()

        self._shown = QComboBox()
        self._shown.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._shown.activated.connect(lambda index: self.set_view_options(shown=self._offered[index][0]))
        self._add(self._shown, "Show", "What to show of this layer")
        self._item = self._picker("item", "Which item of the batch")
        self._slice = self._picker(
            "slice", "Which slice through the axes between the channel and the last two"
        )
        self.channel = self._picker("channel", "Which channel (Page Up and Page Down in the picture)")
        self._all = self._toggle("All channels", "Every channel side by side; click one to choose it")
        self._all.toggled.connect(lambda on: self.set_view_options(all_channels=on))
        self.pin = self._toggle("Pin to compare", "Keep this result beside the next ones")
        self._show_source()
        self.follow(Preview())

    def _add(self, widget: QWidget, name: str, tip: str) -> None:
        widget.setAccessibleName(name)
        widget.setToolTip(tip)
        widget.setMinimumWidth(_LEAST_WIDTH)
        widget.setFixedHeight(self._input.sizeHint().height())
        self._row.addWidget(widget)

    def _toggle(self, name: str, tip: str) -> QToolButton:
        button = QToolButton()
        button.setText(name)
        button.setCheckable(True)
        self._add(button, name, tip)
        return button

    def _picker(self, attribute: str, tip: str) -> QSpinBox:
        box = QSpinBox(prefix=f"{attribute.capitalize()} ")
        box.setKeyboardTracking(False)
        box.valueChanged.connect(lambda value: self.set_view_options(**{attribute: value}))
        self._add(box, attribute.capitalize(), tip)
        return box

    def set_view_options(self, **changes: Any) -> None:
        self.view_options = replace(self.view_options, **changes)
        self.changed.emit()

    def set_source(self, source: InputOptions) -> None:
        if source != self.source:
            self.source = source
            self._show_source()
            self.changed.emit()

    def open_file(self, path: Path, blob: str | None = None) -> None:
        """Use a file as input. It goes through the net, unless the user has chosen a route."""
        others = [(name, file) for name, file in self.source.files if blob and name not in (blob, None)]
        route = self.source.route if self._route_chosen and blob is None else Route.NET
        self.set_source(replace(self.source, files=(*others, (blob, path)), route=route))

    def follow(self, preview: Preview) -> None:
        """Update the controls for a preview. After an error they stay, so that they do not jump mid-drag."""
        self._inputs = preview.inputs
        self.pin.setEnabled(preview.kept is not None or self.pin.isChecked())
        if preview.fault:
            return
        if preview.offered != self._offered:
            self._offered = preview.offered
            self._shown.clear()
            self._shown.addItems([plain(name)[:24] for _, name in preview.offered])
        self._shown.setVisible(len(self._offered) > 1)
        self._shown.setCurrentIndex(
            next((i for i, (shown, _) in enumerate(self._offered) if shown == preview.view_options.shown), 0)
        )
        extents = preview.extents
        for box, name, size, value in (
            (self._item, extents.item_name, extents.items, self.view_options.item),
            (self._slice, extents.slice_name, extents.slices, self.view_options.slice),
            (self.channel, "Channel", extents.channels, self.view_options.channel),
        ):
            box.setVisible(size > 1)
            if (box.prefix(), box.maximum()) != (f"{name} ", size - 1):
                with QSignalBlocker(box):
                    box.setPrefix(f"{name} ")
                    box.setSuffix(f" of {size}")
                    box.setMaximum(size - 1)
                    box.setValue(value)
                box.updateGeometry()
        self._all.setVisible(extents.channels > 1 and extents.can_tile)

    def _show_source(self) -> None:
        files = self.source.files
        if len(files) > 1:
            name = f"{len(files)} files"
        elif files:
            name = files[0][1].name
        else:
            name = self.source.test_pattern.pattern.value
        self._input.setText(menu_text(name if len(name) <= 20 else f"{name[:10]}…{name[-8:]}"))
        self._route.setCurrentText(self.source.route.value)

    def _choose_route(self) -> None:
        self._route_chosen = True
        self.set_source(replace(self.source, route=Route(self._route.currentText())))

    def _fill_input_menu(self) -> None:
        menu = self._input.menu()
        menu.clear()
        for pattern in Pattern:
            source = replace(
                self.source, test_pattern=replace(self.source.test_pattern, pattern=pattern), files=()
            )
            action = menu.addAction(pattern.value, partial(self.set_source, source))
            action.setCheckable(True)
            action.setChecked(source == self.source)
        menu.addSeparator()
        menu.addAction("Image or array…", partial(self._ask_for_file, None))
        for blob in self._inputs[:_MOST_FILE_ENTRIES] if len(self._inputs) > 1 else ():
            menu.addAction(f"Image or array for {menu_text(blob)}…", partial(self._ask_for_file, blob))

    def _ask_for_file(self, blob: str | None) -> None:
        folder = str(self.source.files[-1][1].parent) if self.source.files else ""
        if name := QFileDialog.getOpenFileName(self, "Preview input", folder, _FILE_FILTER)[0]:
            self.open_file(Path(name), blob)

    def _open_options(self) -> None:
        if self._form is None:  # built on first use, to keep the start quick
            self._form = OptionsForm()
            self._form.edited.connect(self.set_source)
            self._options.menu().aboutToHide.connect(self._form.commit)
            holder = QWidgetAction(self)
            holder.setDefaultWidget(self._form)
            self._options.menu().addAction(holder)
        self._form.open_on(self.source, self._stated())
