"""Assertions on values. Each returns an op, and shows `message`, then `data` or else its operands, when it fails."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from minigraph.framework import Operation, Tensor, convert_to_tensor, errors, name_scope
from minigraph.ir.scalars import Array
from minigraph.ops import maths
from minigraph.ops.core import constant_value
from minigraph.ops.debugging.assertion import Assert

_MEASURING = frozenset({"Shape", "Size", "Rank"})
_SPELLING = frozenset({"Const", "Cast", "ConcatV2", "Equal", "Fill", "GreaterEqual", "Pack", "Range", "StopGradient"})

# For each relation: the function of `maths`, and NumPy's.
_RELATIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "==": ("equal", np.equal),
    "!=": ("not_equal", np.not_equal),
    "<": ("less", np.less),
    "<=": ("less_equal", np.less_equal),
    ">": ("greater", np.greater),
    ">=": ("greater_equal", np.greater_equal),
}


def literal_value(tensor: Tensor) -> Array | None:
    """The value of a tensor that is spelled out, not computed.

    We could fold much more, but programs expect an assertion on a computed value to fail only if it is run.
    """
    seen, pending = {tensor.op}, [tensor.op]
    while pending:
        op = pending.pop()
        if op.type in _SPELLING:
            fresh = {each.op for each in op.inputs} - seen
            seen |= fresh
            pending += fresh
        elif op.type not in _MEASURING:
            return None
    return constant_value(tensor)


def _line(item: Any) -> str:
    value = literal_value(item) if isinstance(item, Tensor) else None
    return str(item if value is None else value)


def _assert_relation(relation: str, x: Tensor, y: Tensor, data: list[Any], summarize: int | None) -> Operation:
    function, numpy_function = _RELATIONS[relation]
    holds = maths.reduce_all(getattr(maths, function)(x, y))
    left, right = literal_value(x), literal_value(y)
    if left is not None and right is not None and not np.all(numpy_function(left, right)):
        raise errors.InvalidArgumentError(None, holds.op, "\n".join(map(_line, data)))
    return Assert(holds, data, summarize)


def _labelled(label: str, tensor: Tensor) -> list[Any]:
    return [f"{label} ({tensor.name}) = ", tensor]


def _operands(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    x = convert_to_tensor(x, name="x")
    return x, convert_to_tensor(y, name="y", preferred_dtype=x.dtype.base_dtype)


class _BinaryAssertion(Protocol):
    def __call__(
        self,
        x: Any,
        y: Any,
        data: Sequence[Any] | None = None,
        summarize: int | None = None,
        message: Any = None,
        name: str | None = None,
    ) -> Operation: ...


def _named(function: Any, name: str, claim: str) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"An op that raises `InvalidArgumentError` unless {claim} everywhere. Constants fail at once."
    return function


def _binary(default_name: str, relation: str) -> _BinaryAssertion:
    def check(
        x: Any,
        y: Any,
        data: Sequence[Any] | None = None,
        summarize: int | None = None,
        message: Any = None,
        name: str | None = None,
    ) -> Operation:
        with name_scope(name, default_name, [x, y]):
            x, y = _operands(x, y)
            if data is None:
                data = [f"Condition x {relation} y did not hold element-wise:", *_labelled("x", x), *_labelled("y", y)]
            return _assert_relation(relation, x, y, [*data] if message is None else [message, *data], summarize)

    made: _BinaryAssertion = _named(check, default_name, f"`x {relation} y`")
    return made


def _sign(default_name: str, relation: str) -> Callable[..., Operation]:
    def check(
        x: Any,
        data: Sequence[Any] | None = None,
        summarize: int | None = None,
        message: Any = None,
        name: str | None = None,
    ) -> Operation:
        with name_scope(name, default_name, [x]):
            x = convert_to_tensor(x, name="x")
            if data is None:
                data = [f"Condition x {relation} 0 did not hold element-wise:", *_labelled("x", x)]
            zero = convert_to_tensor(0, x.dtype.base_dtype)
            return _assert_relation(relation, x, zero, ["" if message is None else message, *data], summarize)

    made: Callable[..., Operation] = _named(check, default_name, f"`x {relation} 0`")
    return made


assert_equal = _binary("assert_equal", "==")
assert_none_equal = _binary("assert_none_equal", "!=")
assert_less = _binary("assert_less", "<")
assert_less_equal = _binary("assert_less_equal", "<=")
assert_greater = _binary("assert_greater", ">")
assert_greater_equal = _binary("assert_greater_equal", ">=")
assert_positive = _sign("assert_positive", ">")
assert_negative = _sign("assert_negative", "<")
assert_non_negative = _sign("assert_non_negative", ">=")
assert_non_positive = _sign("assert_non_positive", "<=")


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Sequence[Any] | None = None,
    summarize: int | None = None,
    message: Any = None,
    name: str | None = None,
) -> Operation:
    """An op that fails unless `|x - y| < atol + rtol * |y|`. Each tolerance defaults to 10 times the type's epsilon."""
    with name_scope(name, "assert_near", [x, y, rtol, atol]):
        x, y = _operands(x, y)
        if not x.dtype.is_floating:
            raise ValueError(f"assert_near compares floating-point tensors, but {x.name} is {x.dtype.name}.")
        one = np.ones((), x.dtype.numpy_dtype)
        default = 10 * float(np.nextafter(one, one + one) - one)

        rtol = convert_to_tensor(default if rtol is None else rtol, x.dtype.base_dtype, "rtol")
        atol = convert_to_tensor(default if atol is None else atol, x.dtype.base_dtype, "atol")
        if data is None:
            heading = f"x and y not equal to tolerance rtol = {_line(rtol)}, atol = {_line(atol)}"
            data = ["" if message is None else message, heading, *_labelled("x", x), *_labelled("y", y)]
        return Assert(maths.reduce_all(maths.abs(x - y) < atol + rtol * maths.abs(y)), data, summarize)
