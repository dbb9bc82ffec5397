"""`minigraph run`: runs a script or a module as Python does, with `import tensorflow` meaning minigraph."""

import argparse
import os
import runpy
import sys
from types import TracebackType

from minigraph.tools.alias import alias_as_tensorflow
from minigraph.tools.cli import CommandError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "minigraph run [-h] (SCRIPT | -m MODULE) [ARGUMENT ...]"
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the script or module, and its own arguments")


def _programs_frames(frames: TracebackType | None) -> TracebackType | None:
    while frames is not None and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    return frames


def run(arguments: argparse.Namespace) -> int:
    if not arguments.command:
        raise CommandError("Give a script, or -m and a module.")
    target = arguments.command[0]
    alias_as_tensorflow()
    sys.argv = list(arguments.command)
    if not sys.flags.safe_path:
        sys.path[0] = os.getcwd() if arguments.is_module else os.path.dirname(os.path.realpath(target))
    try:
        if arguments.is_module:
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(target, run_name="__main__")
    except Exception as error:
        frames = _programs_frames(error.__traceback__)
        if frames is None and not isinstance(error, SyntaxError):
            raise CommandError(f"{target}: {getattr(error, 'strerror', None) or error}") from None
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0
