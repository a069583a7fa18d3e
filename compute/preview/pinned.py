"""A tensor that outlives its preview. It imports no NumPy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from params.net.captions import field_caption

if TYPE_CHECKING:
    from compute.arrays import Array, HostArray
    from compute.device import Device
    from params.net.layer import Layer


class PinnedTensor(Struct, frozen=True, eq=False):
    """A whole tensor, still on its device, for pinning and export."""

    tensor: Array
    device: Device
    name: str
    layer: Layer  # with the settings that gave this tensor
    is_weights: bool = False
    extras: Mapping[str, Array] | None = None  # the inner values, where those were on show

    def values(self) -> HostArray:
        return self.device.to_host(self.tensor)


def changed_settings(pinned: Layer, layer: Layer) -> str:
    """The pinned layer's settings that differ from this one's, or its name if it is another layer."""
    blocks = layer.schema.blocks(layer.type) if layer.type else ()
    if pinned.name != layer.name or pinned.type is not layer.type or not blocks:
        return pinned.name
    message = layer.schema.layer.by_attribute[blocks[0]].message
    before, now = (getattr(each.parameter, blocks[0]) or message.defaults for each in (pinned, layer))
    return ", ".join(
        field_caption(field, value)
        for name, field in message.by_attribute.items()
        if (value := getattr(before, name)) != getattr(now, name) and value not in (None, ())
    )
