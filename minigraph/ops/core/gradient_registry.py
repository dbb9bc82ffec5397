"""Which function differentiates each type of op."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

GradientFunction = TypeVar("GradientFunction", bound=Callable[..., Any])

GRADIENTS: dict[str, Callable[..., Any] | None] = {}
"""By op type. None marks a type whose outputs have no gradient, as opposed to one whose gradient nobody wrote."""


def _register(op_type: str, function: Callable[..., Any] | None) -> None:
    if not isinstance(op_type, str):
        raise TypeError("op_type must be a string")
    if op_type in GRADIENTS:
        raise KeyError(f"Registering two gradient with name '{op_type}'!")
    GRADIENTS[op_type] = function


class RegisterGradient:
    """Decorates `function(op, *output_gradients)`, which returns a gradient, or None, for each input of the op."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError("op_type must be a string")
        self._op_type = op_type

    def __call__(self, f: GradientFunction) -> GradientFunction:
        _register(self._op_type, f)
        return f


def accepts_slices(function: GradientFunction) -> GradientFunction:
    """Decorates a gradient function that is given `IndexedSlices` as they are. Others get them as dense tensors."""
    function.accepts_slices = True  # type: ignore[attr-defined]
    return function


def NotDifferentiable(op_type: str) -> None:
    """Declares that no gradient flows through ops of this type."""
    _register(op_type, None)


NoGradient = no_gradient = NotDifferentiable
