"""The button that chooses what to see of the channels: one, all, or an image's three in colour."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSpinBox, QWidgetAction

from compute.preview.cards import Extents
from compute.preview.request import ViewOptions
from editor.preview.buttons import MenuButton, add_check


class ChannelButton(MenuButton):
    """Shows which channel is on show, and offers the others in its menu and by the wheel."""

    chosen = Signal(object)  # a dict of the ViewOptions to change

    def __init__(self) -> None:
        super().__init__("Channel", "Which channel to show (the wheel here, or Page Up and Page Down)")
        self._options, self._extents = ViewOptions(), Extents()
        self.menu().aboutToShow.connect(self._fill_menu)

    def follow(self, options: ViewOptions, extents: Extents) -> None:
        """Show what is chosen. The channel of `options` must not be AUTOMATIC."""
        self._options, self._extents = options, extents
        if options.all_channels and extents.can_tile:
            self.set_label("All channels", "All")
        elif extents.can_colour and options.colour:
            self.set_label("Colour")
        elif extents.channel_names:
            self.set_label(extents.channel_names[self._channel()].capitalize())
        else:
            self.set_label(f"Channel {self._channel()} of {extents.channels}", f"Ch. {self._channel()}")

    def step(self, channels: int) -> None:
        self._choose(channel=min(max(self._channel() + channels, 0), self._extents.channels - 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if turn := event.angleDelta().y():
            self.step(1 if turn < 0 else -1)

    def _channel(self) -> int:
        return min(max(self._options.channel, 0), self._extents.channels - 1)

    def _choose(self, _ticked: bool = False, **changes: object) -> None:
        self.chosen.emit(changes)

    def _fill_menu(self) -> None:
        menu, options, extents = self.menu(), self._options, self._extents
        menu.clear()
        is_single = not options.all_channels
        if extents.can_colour:
            colour = partial(self._choose, colour=True, all_channels=False)
            add_check(menu, "Colour", is_single and options.colour, colour)
            for channel, name in enumerate(extents.channel_names):
                is_shown = is_single and not options.colour and channel == self._channel()
                one = partial(self._choose, colour=False, all_channels=False, channel=channel)
                add_check(menu, name.capitalize(), is_shown, one)
        else:
            box = QSpinBox(prefix="Channel ", maximum=extents.channels - 1, value=self._channel())
            box.setAccessibleName("Channel number")
            box.valueChanged.connect(lambda channel: self._choose(channel=channel))
            holder = QWidgetAction(menu)
            holder.setDefaultWidget(box)
            menu.addAction(holder)
            box.setFocus()
        if extents.can_tile:
            menu.addSeparator()
            for text, ranked in (("All channels", False), ("All channels, most active first", True)):
                is_shown = options.all_channels and options.ranked == ranked
                add_check(
                    menu, text, is_shown, partial(self._choose, all_channels=not is_shown, ranked=ranked)
                )
