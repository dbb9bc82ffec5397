"""The switches of `tf.autograph` that turn it down. minigraph converts no Python control flow, so they do nothing."""

from types import SimpleNamespace
from typing import Any

__all__ = ["experimental", "set_verbosity"]


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """There are no conversions to report."""


def _do_not_convert(func: Any = None) -> Any:
    return _do_not_convert if func is None else func


experimental = SimpleNamespace(do_not_convert=_do_not_convert)
