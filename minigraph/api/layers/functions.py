"""The function forms of layers, whose parameters are those of their classes."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from minigraph.api.layers.base import Layer

_ORDINARY = inspect.Parameter.POSITIONAL_OR_KEYWORD


def function_form(name: str, kind: type[Layer], has_weights: bool = True) -> Callable[..., Any]:
    """A function that takes `inputs` and the arguments of `kind`, and applies a new layer.

    With weights, it also takes `reuse`, and its `name` is the scope as it stands, where the class makes it unique.
    """
    own = [each for each in inspect.signature(kind).parameters.values() if each.kind is _ORDINARY]
    reuse = [inspect.Parameter("reuse", _ORDINARY, default=None)] if has_weights else []
    signature = inspect.Signature([inspect.Parameter("inputs", _ORDINARY), *own, *reuse])

    def apply(*args: Any, **kwargs: Any) -> Any:
        try:
            arguments = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{name}() {error}") from None
        inputs = arguments.pop("inputs")
        if has_weights:
            arguments.update(_scope=arguments.get("name"), _reuse=arguments.pop("reuse", None))
        return kind(**arguments)(inputs)

    apply.__name__ = apply.__qualname__ = name
    apply.__module__ = __name__.rpartition(".")[0]
    apply.__doc__ = f"Applies a new `{kind.__name__}`. {kind.__doc__}"
    apply.__signature__ = signature  # type: ignore[attr-defined]
    return apply
