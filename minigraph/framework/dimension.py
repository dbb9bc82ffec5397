"""The size of one axis, which may be unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any


def as_size(value: Any) -> int | None:
    """Returns the plain size, or `None`, that `value` stands for."""
    if value is None:
        return None
    if isinstance(value, Dimension):
        return value.value
    size = int(value)
    if not isinstance(value, str | bytes) and size != value:
        raise ValueError(f"Ambiguous dimension: {value} is not a whole number.")
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0")
    return size


def _arithmetic(function: Callable[[int, int], int], reflected: bool = False) -> Callable[[Dimension, Any], Dimension]:
    def method(self: Dimension, other: Any) -> Dimension:
        try:
            size = as_size(other)
        except (TypeError, ValueError):
            # The other operand gets its turn: a tensor has its own operators, and a list repeats by `__index__`.
            return NotImplemented  # type: ignore[no-any-return]
        if self.value is None or size is None:
            return Dimension(None)
        return Dimension(function(size, self.value) if reflected else function(self.value, size))

    return method


def _comparison(function: Callable[[int, int], bool]) -> Callable[[Dimension, Any], Any]:
    def method(self: Dimension, other: Any) -> Any:
        try:
            size = as_size(other)
        except TypeError:
            return NotImplemented
        except ValueError:
            if function in (operator.eq, operator.ne):
                return NotImplemented
            raise
        return None if self.value is None or size is None else function(self.value, size)

    return method


class Dimension:
    """One size in a `TensorShape`. Arithmetic with an unknown size is unknown, and comparing with one gives `None`."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = as_size(value)

    @property
    def value(self) -> int | None:
        """The size, or `None` if it is unknown."""
        return self._value

    def is_compatible_with(self, other: Any) -> bool:
        """Whether the two sizes could be equal."""
        size = as_size(other)
        return self._value is None or size is None or self._value == size

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raises `ValueError` if the two sizes cannot be equal."""
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {Dimension(other)} are not compatible")

    def merge_with(self, other: Any) -> Dimension:
        """Returns whichever of two compatible sizes is known."""
        self.assert_is_compatible_with(other)
        return Dimension(other if self._value is None else self._value)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(operator.sub, reflected=True)
    __floordiv__ = __div__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, reflected=True)
    __mod__ = _arithmetic(operator.mod)
    __rmod__ = _arithmetic(operator.mod, reflected=True)
    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __truediv__(self, other: Any) -> Dimension:
        raise TypeError(f"Cannot use / between a Dimension and {type(other).__name__}: use // or int(dimension).")

    __rtruediv__ = __truediv__

    def __index__(self) -> int:
        if self._value is None:
            raise TypeError("An unknown Dimension has no integer value: use tf.shape for sizes known only at run time.")
        return self._value

    __int__ = __index__

    def __reduce__(self) -> tuple[Any, ...]:
        return Dimension, (self._value,)

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)

    def __repr__(self) -> str:
        return f"Dimension({self._value})"
