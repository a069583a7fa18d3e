"""The command line. Each command is imported only when it is called, so that most never load Qt or NumPy."""

import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from editor.collector import tune_collector
from netwright import __version__

_DEFAULT_COMMAND = "edit"
_INTERRUPTED = 130  # the exit status that shells give to Ctrl+C
# Each command's module, and its line in --help, which must not import them all.
COMMANDS = {
    _DEFAULT_COMMAND: ("edit", "Open files in the editor. This is the default."),
    "check": ("check", "Report errors and warnings."),
    "summary": ("summary", "List layers with their shapes and costs."),
    "get": ("values", "Print a field's effective value."),
    "set": ("values", "Change fields, leaving the rest of the file as it is."),
    "freeze": ("freeze", "Keep training from changing some layers' weights."),
    "unfreeze": ("freeze", "Let frozen layers learn again."),
    "run": ("run", "Run the net, or the net up to a layer."),
    "fields": ("fields", "Print the field reference."),
    "draw": ("draw", "Draw the graph as SVG, PNG or PDF."),
    "upgrade": ("rewrites", "Upgrade old layers, inputs and solvers."),
    "deploy": ("rewrites", "Turn a training net into an inference net."),
    "cut": ("rewrites", "Keep only some layers and those that they depend on."),
    "convert": ("rewrites", "Translate between Caffe and MyCaffe."),
    "rename": ("rewrites", "Rename a layer, keeping its trained weights."),
    "fold": ("rewrites", "Fold BatchNorm, Scale and Bias into the layer before them."),
    "diff": ("diff", "Compare two nets or solvers by meaning."),
    "extract": ("extract", "Print the prototxt that a .caffemodel holds."),
    "export": ("export", "Export to ONNX, and check that it computes the same."),
    "desktop": ("desktop", "Add Netwright to the desktop's menu."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            import_module(f"editor.cli.{COMMANDS[cmd_name][0]}"), f"{cmd_name}_command"
        )
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in COMMANDS.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] == ["help"] and not Path("help").exists():
            args = [*args[1:], "--help"]
        if not args or args[0] not in (*COMMANDS, "--help", "-h", "--version"):
            meant = get_close_matches(args[0], COMMANDS, 1, 0.7) if args else []
            if meant and not Path(args[0]).exists():
                ctx.fail(f"There is no command or file {args[0]!r}. Did you mean {meant[0]}?")
            args = [_DEFAULT_COMMAND, *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MemoryError:
            raise click.ClickException("Out of memory.") from None
        except KeyboardInterrupt:
            raise SystemExit(_INTERRUPTED) from None


@click.group(
    cls=_Commands,
    subcommand_metavar="[FILE]... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="netwright", message="%(prog)s %(version)s")
def netwright() -> None:
    """Edit, check and preview Caffe and MyCaffe .prototxt nets.

    Exit status: 0 success; 1 errors were found or the command failed;
    2 a usage error or an unreadable file; 130 stopped by Ctrl+C.
    """


def _exit_on_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Python prints and drops a Ctrl+C that arrives in a callback from C, as while numba compiles."""
    if issubclass(lost.exc_type, KeyboardInterrupt):
        os._exit(_INTERRUPTED)
    sys.__unraisablehook__(lost)


def main() -> None:
    sys.unraisablehook = _exit_on_lost_interrupt
    tune_collector()
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Unbuffered, as PYTHONUNBUFFERED makes it, it would ignore a partial write.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # a pipe on Windows has cp1252
    try:
        # click would take net[1].prototxt for a pattern, and expand $NAME in a value.
        netwright(prog_name="netwright", windows_expand_args=False)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or what is left would fail again on exit
        sys.exit(f"Error: {error.filename or 'The output cannot be written'}: {error.strerror}.")
