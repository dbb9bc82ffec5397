"""Command-line flags: those of `absl.flags`, with the habits that they had before they moved there."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

import absl.app  # noqa: F401  # It defines flags, and must do so before the program takes one of their names.
from absl import flags as _flags

_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


class _SelfParsing:
    """Stands for absl's `FLAGS`, and parses `sys.argv` when a flag is read before anything else has."""

    def __getattribute__(self, name: str) -> Any:
        if name in _flags.FLAGS and not _flags.FLAGS.is_parsed():
            _flags.FLAGS(sys.argv, known_only=True)
        return getattr(_flags.FLAGS, name)


def _forward(method: str) -> None:
    setattr(_SelfParsing, method, lambda _, *args, **kwargs: getattr(_flags.FLAGS, method)(*args, **kwargs))


for _method in ("setattr", "delattr", "dir", "getitem", "setitem", "contains", "len", "iter", "str", "call"):
    _forward(f"__{_method}__")

FLAGS = _SelfParsing()


def _lenient(define: Any) -> Callable[..., Any]:
    @functools.wraps(define)
    def define_flag(*args: Any, **kwargs: Any) -> Any:
        kwargs = {_OLD_KEYWORDS.get(keyword, keyword): value for keyword, value in kwargs.items()}
        name = args[0] if args else kwargs.get("name")
        # Many programs are older than absl's own `log_dir`.
        if name == "log_dir" and _flags.FLAGS.find_module_defining_flag(name) == "absl.logging":
            delattr(_flags.FLAGS, name)
        return define(*args, **kwargs)

    return define_flag


DEFINE_string, DEFINE_boolean, DEFINE_bool, DEFINE_float, DEFINE_integer = map(
    _lenient,
    [_flags.DEFINE_string, _flags.DEFINE_boolean, _flags.DEFINE_bool, _flags.DEFINE_float, _flags.DEFINE_integer],
)
# Help then lists a flag under the module that defined it, not under this one.
_flags.disclaim_key_flags()

__all__ = list(_flags.__all__)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'minigraph.flags' has no attribute {name!r}")
    return getattr(_flags, name)
