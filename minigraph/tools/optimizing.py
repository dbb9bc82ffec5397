"""`minigraph opt`: runs program passes on a program's text, and prints the result."""

import argparse
import sys
from pathlib import Path

from minigraph import ir
from minigraph.passes import ProgramPass, default_pipeline
from minigraph.tools.cli import CommandError

_PASSES = {each.name: each for each in default_pipeline() if isinstance(each, ProgramPass)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a program as `Session.explain` prints it, or - for standard input")
    parser.add_argument("--passes", default="", metavar="A,B", help=f"in order, any of: {', '.join(_PASSES)}")


def run(arguments: argparse.Namespace) -> int:
    names = [name.strip() for name in arguments.passes.split(",") if name.strip()]
    for name in names:
        if name not in _PASSES:
            raise CommandError(f"There is no program pass {name!r}. There are: {', '.join(_PASSES)}.")
    try:
        content = sys.stdin.buffer.read() if arguments.file == "-" else Path(arguments.file).read_bytes()
        program = ir.parse(content.decode("utf-8-sig").replace("\r\n", "\n"))
        for name in names:
            program = _PASSES[name](program)
            ir.verify(program)
    except (OSError, UnicodeDecodeError, ir.InvalidProgramError) as error:
        raise CommandError(f"{arguments.file}: {getattr(error, 'strerror', None) or error}") from None
    print(program)
    return 0
