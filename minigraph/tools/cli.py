"""The `minigraph` command."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple

import minigraph
from minigraph.framework import errors


class Subcommand(NamedTuple):
    module: str
    """It has `add_arguments(parser)` and `run(arguments) -> int`, and is imported only when it is chosen."""
    summary: str


SUBCOMMANDS = {
    "run": Subcommand("running", "run a script or module, with `import tensorflow` meaning minigraph"),
    "check": Subcommand("checking", "list the TensorFlow names that scripts and notebooks use and minigraph lacks"),
    "inspect": Subcommand("inspecting", "list a checkpoint, graph or SavedModel; print, compare or export tensors"),
    "explain": Subcommand("explaining", "show how a step of a stored graph is compiled, as an HTML page"),
    "opt": Subcommand("optimizing", "run compiler passes on the text of a program"),
}
_TROUBLE = 2


class CommandError(Exception):
    """A failure that the user sees as one line, without a traceback."""


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command line, by default this process's, and returns the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="minigraph", description="A graph compiler with the API of TensorFlow 1.")
    parser.add_argument("--version", action="version", version=f"minigraph {minigraph.__version__}")
    choices = parser.add_subparsers(dest="subcommand", metavar="COMMAND", required=True)
    for name, (module_name, summary) in SUBCOMMANDS.items():
        own = choices.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"minigraph.tools.{module_name}")
            module.add_arguments(own)
            own.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (CommandError, errors.OpError) as error:
        message = error.message if isinstance(error, errors.OpError) else str(error)
        print(f"minigraph {arguments.subcommand}: {' '.join(message.splitlines())}", file=sys.stderr)
        return _TROUBLE
    return status
