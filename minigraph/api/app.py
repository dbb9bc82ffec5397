"""The entry point of a script."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from absl import app as _app
from absl import flags as _flags

from minigraph.api import flags

__all__ = ["flags", "run"]


def _parse_known(argv: list[str]) -> list[str]:
    try:
        return _flags.FLAGS(argv, known_only=True)
    except _flags.Error as error:
        sys.exit(f"FATAL Flags parsing error: {error}\nPass --help to see the flags.")


def run(main: Callable[[list[str]], Any] | None = None, argv: list[str] | None = None) -> None:
    """Parses the flags, calls `main`, by default the script's, with the other arguments, and exits with its result."""
    _app.run(main or sys.modules["__main__"].main, argv, flags_parser=_parse_known)
