"""Keeping gradients right when a layer is added among layers that work in place."""

from functools import cache

from params.net.roles import Role, needs_top, role_of
from params.net.snapshot import Snapshot
from params.rewrites.blob_users import users_of
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import give_own_top
from params.schema.layer_type import LayerType


def spoils_gradient(snapshot: Snapshot, kind: LayerType, source: int) -> bool:
    """Whether a new layer, in place on the top of `source`, would overwrite what a backward pass needs."""
    if not _has_loss(snapshot):
        return False
    holders = [source]
    for index in holders:
        role = role_of(snapshot.layers[index], snapshot.outcomes[index])
        if needs_top(role, _new_role(kind, True)):
            return True
        if role.overwrites or role.shares_memory:
            holders += snapshot.wiring.parents(index)[:1]
    return False


def protect_top(layer_editor: LayerEditor, kind: LayerType, blob: str, first: int, in_place: bool) -> None:
    """Give a top of its own to the layer that would overwrite what a new layer's backward pass needs.

    The new layer writes what the layers from `first` on know as `blob`.
    """
    snapshot = layer_editor.snapshot
    if not _has_loss(snapshot):
        return
    for index in (user for user in users_of(snapshot, blob) if user >= first):
        layer = snapshot.layers[index]
        has_rules = layer.parameter.include or layer.parameter.exclude  # then its top must keep its name
        if layer.tops[:1] != (blob,) or not layer.in_place or has_rules:
            return
        if needs_top(_new_role(kind, in_place), role_of(layer, snapshot.outcomes[index])):
            give_own_top(layer_editor, index)
            return


def _has_loss(snapshot: Snapshot) -> bool:
    return bool(snapshot.contents.layer_index.of_kind(lambda kind: kind.is_loss))


@cache
def _new_role(kind: LayerType, in_place: bool) -> Role:
    top = "x" if in_place else "y"
    draft = Snapshot.parse(f'layer {{ type: "{kind.name}" bottom: "x" top: "{top}" {kind.starter} }}')
    return role_of(draft.layers[0], draft.outcomes[0])
