"""Offering the caffe.proto of the fork that an opened file belongs to."""

from functools import partial
from pathlib import Path

from editor.dialogs import show_error
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from params.net.own_proto import proto_to_offer

_TOPIC = "own-proto"


class OwnProtoCommands(Commands):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._session.loaded.connect(self._offer)
        self._session.changed.connect(self._withdraw_if_loaded)

    def actions(self) -> list[Action]:
        return []

    def _offer(self) -> None:
        path = self._session.path
        if path and (proto := proto_to_offer(self._session.committed, path)):
            text = (
                f"This file seems to be for a fork, and {proto.parents[3].name} above it has a caffe.proto."
            )
            self._notices.post(_TOPIC, text, [("Use That caffe.proto", partial(self._use, proto))])
        else:
            self._notices.withdraw(_TOPIC)

    def _withdraw_if_loaded(self) -> None:
        if self._session.committed.schema.proto:
            self._notices.withdraw(_TOPIC)

    def _use(self, proto: Path) -> None:
        from params.schema.proto import ProtoError, load_proto

        try:
            self._session.view(dialect=load_proto(proto))
        except ProtoError as error:
            show_error(self._window, error)
