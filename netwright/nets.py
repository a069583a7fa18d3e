"""The part of the public API that reads, checks and changes nets. It needs neither NumPy nor Qt."""

from compute.errors import ComputeError
from params.files import FileError
from params.net.blocks import finding
from params.net.blocks.block import Block
from params.net.change import Rewrite
from params.net.checks.problems import Problem
from params.net.diff.comparison import Comparison
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.net.state import State
from params.net.summary import Summary
from params.rewrites.adding import add_layer, change_type
from params.rewrites.arguments import takes_net
from params.rewrites.connecting import connect_layers
from params.rewrites.connecting import delete as delete_layers
from params.rewrites.convert import convert
from params.rewrites.copying import copy_layers, paste_layers
from params.rewrites.copying import duplicate as duplicate_layers
from params.rewrites.cut import cut
from params.rewrites.deploy import deploy
from params.rewrites.fixing import fix_problems
from params.rewrites.fold import fold
from params.rewrites.freezing import freeze, unfreeze
from params.rewrites.naming import rename_blob, rename_layer, set_in_place
from params.rewrites.porting.inputs import UnknownSizes
from params.rewrites.repeating import repeat_block
from params.rewrites.reverting import revert
from params.rewrites.upgrade import upgrade
from params.rewrites.values import get_field as get
from params.rewrites.values import set_fields
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.schema.schema import FileKind
from params.syntax.edits import TextEdit
from params.syntax.patch import EditError

open = Snapshot.open
parse = Snapshot.parse
diff = Comparison


@takes_net
def summary(net: Snapshot) -> Summary:
    """The net's layers with their shapes and costs. Print it, or call `as_json` or `as_csv`."""
    return Summary(net)


@takes_net
def find_blocks(net: Snapshot) -> tuple[Block, ...]:
    """The net's outermost blocks, such as the stages of a ResNet, in file order."""
    return finding.find_blocks(net)


__all__ = [
    "Block",
    "ComputeError",
    "Dialect",
    "EditError",
    "FileError",
    "FileKind",
    "Layer",
    "Problem",
    "Rewrite",
    "Severity",
    "Snapshot",
    "State",
    "TextEdit",
    "UnknownSizes",
    "add_layer",
    "change_type",
    "connect_layers",
    "convert",
    "copy_layers",
    "cut",
    "delete_layers",
    "deploy",
    "diff",
    "duplicate_layers",
    "find_blocks",
    "fix_problems",
    "fold",
    "freeze",
    "get",
    "open",
    "parse",
    "paste_layers",
    "rename_blob",
    "rename_layer",
    "repeat_block",
    "revert",
    "set_fields",
    "set_in_place",
    "summary",
    "unfreeze",
    "upgrade",
]
