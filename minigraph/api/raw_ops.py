"""`tf.raw_ops.X` makes one op of the type `X`, from inputs and attributes given by keyword."""

import inspect
from typing import Any

from minigraph.api.data import experimental as _datasets  # noqa: F401 - It declares the ops of input pipelines.
from minigraph.formats.graphs.raising.operations import load_all_ops
from minigraph.ops.core import OPS

load_all_ops()


def _keyword_only(op_type: str) -> Any:
    definition = OPS[op_type]

    def make(*args: Any, **kwargs: Any) -> Any:
        if args:
            raise TypeError(f"{op_type} only takes keyword args (possible keys: {definition.signature.names}).")
        return definition(**kwargs)

    make.__name__ = make.__qualname__ = op_type
    make.__doc__ = definition.__doc__
    parameters = definition.signature.public().parameters.values()
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    make.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    return make


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    if name not in OPS or name.startswith("_"):
        raise AttributeError(f"module 'minigraph.raw_ops' has no attribute {name!r}")
    return globals().setdefault(name, _keyword_only(name))


def __dir__() -> list[str]:
    return sorted(name for name in OPS if not name.startswith("_"))
