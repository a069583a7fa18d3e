"""The row of controls above the picture. It holds what the user chose."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QSignalBlocker, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QMenu,
    QSpinBox,
    QWidget,
    QWidgetAction,
)

from compute.inputs.options import ARRAY_SUFFIXES, IMAGE_SUFFIXES, Pattern, Preprocessing
from compute.preview.cards import Extents, Preview
from compute.preview.request import AUTOMATIC, InputOptions, Route, Shown, ViewOptions
from editor.dialogs import choose_file
from editor.markup import menu_text, plain
from editor.preview.buttons import BriefButton, MenuButton, add_check, shortened
from editor.preview.channel_button import ChannelButton
from editor.preview.compare_button import CompareButton
from editor.session import Session
from editor.widgets import ChoiceButton

if TYPE_CHECKING:
    from editor.preview.options import OptionsForm

_FILE_FILTER = f"Images and arrays (*{' *'.join(IMAGE_SUFFIXES + ARRAY_SUFFIXES)})"
_MOST_FILE_ENTRIES = 12
_MARGIN, _SPACING = 12, 5
_LEAST_WIDTH = 260
_BRIEF_NAME_LENGTH = 11


class Controls(QWidget):
    """Holds the InputOptions (`source`) and the ViewOptions, and emits `changed` when either changes.

    In a narrow pane the buttons take briefer texts, and then wrap onto further lines.
    """

    changed = Signal()

    def __init__(self, session: Session, stated: Callable[[], Preprocessing]) -> None:
        super().__init__()
        self.source, self.view_options = InputOptions(), ViewOptions()
        self._session, self._stated = session, stated
        self._offered: tuple[tuple[Shown, str], ...] = ()
        self._inputs: tuple[str, ...] = ()
        self._shown_channel, self._extents = 0, Extents()
        self.setMinimumWidth(_LEAST_WIDTH)

        self._input = MenuButton(
            "Input source", "The input: a test pattern, or a photo or array, which you can also drop here"
        )
        self._input.menu().aboutToShow.connect(self._fill_input_menu)
        self._route = ChoiceButton("Route")
        self._route.setToolTip("Give the input to this layer, or to the start of the net")
        self._route.addItems([route.value for route in Route])
        self._route.activated.connect(self._choose_route)
        self._shown = ChoiceButton("Show")
        self._shown.setToolTip("What to show of this layer")
        self._shown.activated.connect(lambda index: self.set_view_options(shown=self._offered[index][0]))
        self.channel = ChannelButton()
        self.channel.chosen.connect(lambda changes: self.set_view_options(**changes))
        self._item = self._picker("item", "Which item of the batch")
        self._slice = self._picker(
            "slice", "Which slice through the axes between the channel and the last two"
        )
        self._options = MenuButton(
            "Options", "Colour scales; size, amplitude, batch and seed; how an image is prepared"
        )
        self._options.menu().aboutToShow.connect(self._open_options)
        self._form: OptionsForm | None = None
        add_check(
            self._options.menu(), "Link the colour scales", False, lambda on: self.set_view_options(linked=on)
        )
        self._real_channels = add_check(
            self._options.menu(),
            "Always feed the layer's real number of channels",
            False,
            lambda on: self.set_source(replace(self.source, real_channels=on)),
        )
        self._end_of_entries = self._options.menu().addSeparator()
        self.compare = CompareButton(session)
        self.copy = BriefButton("Copy picture", "Copy the picture with a caption, to paste elsewhere")
        self.copy.set_texts("Copy picture", "Copy")

        self._leading: list[QWidget] = [
            self._input,
            self._route,
            self._shown,
            self.channel,
            self._item,
            self._slice,
            self._options,
        ]
        self._trailing: list[QWidget] = [self.compare, self.copy]
        for widget in (*self._leading, *self._trailing):
            widget.setParent(self)
        self._show_source()
        self.follow(Preview())

    def add_option(self, entry: QAction | QMenu) -> None:
        """Add an entry to the Options menu, above its form."""
        action = entry.menuAction() if isinstance(entry, QMenu) else entry
        self._options.menu().insertAction(self._end_of_entries, action)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._flow()
        return super().event(event)

    def _flow(self) -> None:
        """Place the controls from the left and the trailing ones at the right, wrapping where they must."""
        height, end = self._input.sizeHint().height(), self.width() - _MARGIN
        widths = self._fit_texts(end - _MARGIN)
        trailing = [widget for widget in self._trailing if widget in widths]
        left, top = _MARGIN, _SPACING
        for group in (*([widget] for widget in self._leading if widget in widths), trailing):
            needed = _row_width([widths[widget] for widget in group])
            if left > _MARGIN and left + needed > end:
                left, top = _MARGIN, top + height + _SPACING
            if group is trailing:
                left = max(left, end - needed)
            for widget in group:
                widget.setGeometry(left, top, widths[widget], height)
                left += widths[widget] + _SPACING
        self.setFixedHeight(top + height + 2)

    def _fit_texts(self, room: int) -> dict[QWidget, int]:
        """Give buttons their brief texts until one line holds the controls. Returns the width of each."""
        shown = [widget for widget in (*self._leading, *self._trailing) if not widget.isHidden()]
        widths = {widget: widget.sizeHint().width() for widget in shown}
        buttons = [each for each in (self.copy, self._input, self.channel, self.compare) if each in widths]
        widths.update((button, button.full_width()) for button in buttons)
        for button in buttons:
            is_brief = _row_width(list(widths.values())) > room
            button.set_brief(is_brief)
            widths[button] = button.sizeHint().width()
        return widths

    def _picker(self, attribute: str, tip: str) -> QSpinBox:
        box = QSpinBox(prefix=f"{attribute.capitalize()} ")
        box.setAccessibleName(attribute.capitalize())
        box.setToolTip(tip)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(lambda value: self.set_view_options(**{attribute: value}))
        return box

    def set_view_options(self, **changes: Any) -> None:
        self.view_options = replace(self.view_options, **changes)
        self._show_channel()
        self.changed.emit()

    def forget_channel(self) -> None:
        """Open the next preview on its most varied channel again, and in colour if it can be."""
        self.view_options = replace(self.view_options, channel=AUTOMATIC, colour=True)

    def _show_channel(self) -> None:
        options = self.view_options
        if options.channel == AUTOMATIC:
            options = replace(options, channel=self._shown_channel)
        self.channel.follow(options, self._extents)

    def set_source(self, source: InputOptions) -> None:
        if source != self.source:
            self.source = source
            self._show_source()
            self.changed.emit()

    def open_file(self, path: Path, blob: str | None = None) -> None:
        """Use a file as input. One for a named blob goes through the net."""
        others = [(name, file) for name, file in self.source.files if blob and name not in (blob, None)]
        route = self.source.route if blob is None else Route.NET
        self.set_source(replace(self.source, files=(*others, (blob, path)), route=route))

    def follow(self, preview: Preview) -> None:
        """Update the controls for a preview. After an error they stay, so that they do not jump mid-drag."""
        self._inputs = preview.inputs
        self.compare.can_pin = preview.kept is not None
        self.copy.setEnabled(bool(preview.cards))
        self._route.setCurrentText((self.source.route or preview.route).value)
        for widget in (self._input, self._route, self._options, self.compare):
            widget.setVisible(preview.takes_input)
        if preview.fault and not preview.is_limit:
            return
        if preview.offered != self._offered:
            self._offered = preview.offered
            self._shown.clear()
            self._shown.addItems([plain(name)[:24] for _, name in preview.offered])
        self._shown.setVisible(len(self._offered) > 1)
        self._shown.setCurrentIndex(
            next((i for i, (shown, _) in enumerate(self._offered) if shown == preview.view_options.shown), 0)
        )
        self._extents = extents = preview.extents
        self._shown_channel = preview.view_options.channel
        self.channel.setVisible(extents.channels > 1)
        self._show_channel()
        for box, name, size, value in (
            (self._item, extents.item_name, extents.items, self.view_options.item),
            (self._slice, extents.slice_name, extents.slices, self.view_options.slice),
        ):
            box.setVisible(size > 1)
            if (box.prefix(), box.maximum()) != (f"{name} ", size - 1):
                with QSignalBlocker(box):
                    box.setPrefix(f"{name} ")
                    box.setSuffix(f" of {size}")
                    box.setMaximum(size - 1)
                    box.setValue(value)
                box.updateGeometry()
        self._flow()

    def _show_source(self) -> None:
        files = self.source.files
        if len(files) > 1:
            name = f"{len(files)} files"
        elif files:
            name = files[0][1].name
        else:
            name = self.source.test_pattern.pattern.value
        self._input.set_label(name, shortened(name, _BRIEF_NAME_LENGTH))
        self._real_channels.setChecked(self.source.real_channels)
        if self.source.route:
            self._route.setCurrentText(self.source.route.value)

    def _choose_route(self) -> None:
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
        menu.addAction("Photo or array…", partial(self._ask_for_file, None))
        for blob in self._inputs[:_MOST_FILE_ENTRIES] if len(self._inputs) > 1 else ():
            menu.addAction(f"Photo or array for {menu_text(blob)}…", partial(self._ask_for_file, blob))

    def _net_folder(self) -> Path:
        return self._session.path.parent if self._session.path else Path()

    def _ask_for_file(self, blob: str | None) -> None:
        folder = self.source.files[-1][1].parent if self.source.files else self._net_folder()
        if path := choose_file(self, "Preview Input", folder, _FILE_FILTER):
            self.open_file(path, blob)

    def _open_options(self) -> None:
        if self._form is None:  # built on first use, to keep the start quick
            from editor.preview.options import OptionsForm

            self._form = OptionsForm()
            self._form.edited.connect(self.set_source)
            self._options.menu().aboutToHide.connect(self._form.commit)
            holder = QWidgetAction(self)
            holder.setDefaultWidget(self._form)
            self._options.menu().addAction(holder)
        self._form.open_on(self.source, self._stated(), self._net_folder())


def _row_width(widths: list[int]) -> int:
    return sum(widths) + _SPACING * (len(widths) - 1)
