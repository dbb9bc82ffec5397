"""Logging, through the logger named "tensorflow", which programs configure by that name."""

from __future__ import annotations

import itertools
import logging as _logging
import sys
from collections import defaultdict
from collections.abc import Callable
from logging import DEBUG, ERROR, FATAL, INFO, WARN
from typing import Any

__all__ = [
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "TaskLevelStatusMessage",
    "debug",
    "error",
    "fatal",
    "flush",
    "get_verbosity",
    "info",
    "log",
    "log_every_n",
    "log_first_n",
    "log_if",
    "set_verbosity",
    "vlog",
    "warn",
    "warning",
]

_logger = _logging.getLogger("tensorflow")
_calls: defaultdict[tuple[str, int], itertools.count[int]] = defaultdict(itertools.count)


class _Fallback(_logging.Handler):
    """Prints what no handler of the root logger will, so that a message appears once whenever logging is set up."""

    def emit(self, record: _logging.LogRecord) -> None:
        if not (_logger.propagate and _logging.root.handlers):
            print(self.format(record), file=sys.stderr)


_fallback = _Fallback()
_fallback.setFormatter(_logging.Formatter(_logging.BASIC_FORMAT))
_logger.addHandler(_fallback)


def get_logger() -> _logging.Logger:
    """The logger behind `tf.logging`."""
    return _logger


def set_verbosity(v: int | str) -> None:
    """Sets the lowest level that is shown."""
    _logger.setLevel(v)


def get_verbosity() -> int:
    """The lowest level that is shown."""
    return _logger.getEffectiveLevel()


def log(level: int, msg: Any, *args: Any, **kwargs: Any) -> None:
    """Logs `msg % args`."""
    _logger.log(level, msg, *args, **{"stacklevel": 2, **kwargs})


def _at_level(level: int) -> Callable[..., None]:
    def log_at_level(msg: Any, *args: Any, **kwargs: Any) -> None:
        """Logs `msg % args`."""
        _logger.log(level, msg, *args, **{"stacklevel": 2, **kwargs})

    return log_at_level


debug, info, warning, error, fatal = map(_at_level, [DEBUG, INFO, WARN, ERROR, FATAL])
warn, vlog, TaskLevelStatusMessage = warning, log, error


def log_if(level: int, msg: Any, condition: Any, *args: Any) -> None:
    """Logs if `condition` holds."""
    if condition:
        log(level, msg, *args, stacklevel=3)


def _earlier_calls() -> int:
    frame = sys._getframe(2)
    return next(_calls[frame.f_code.co_filename, frame.f_lineno])


def log_every_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Logs on the first call from this line, and on every `n`-th after it."""
    if _earlier_calls() % n == 0:
        log(level, msg, *args, stacklevel=3)


def log_first_n(level: int, msg: Any, n: int, *args: Any) -> None:
    """Logs on the first `n` calls from this line."""
    if _earlier_calls() < n:
        log(level, msg, *args, stacklevel=3)


def flush() -> None:
    """Flushes the logger's handlers."""
    for handler in _logger.handlers:
        handler.flush()
