"""Ops that call the user's Python functions."""

from __future__ import annotations

import itertools
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.framework import DType, as_dtype, dtypes, errors, get_default_graph, name_scope
from minigraph.framework.arrays import to_array
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList, host_op, unknown

_ERROR_CODES = {
    ValueError: errors.INVALID_ARGUMENT,
    TypeError: errors.INVALID_ARGUMENT,
    StopIteration: errors.OUT_OF_RANGE,
    MemoryError: errors.RESOURCE_EXHAUSTED,
    NotImplementedError: errors.UNIMPLEMENTED,
}
_serials = itertools.count()


def _translated(error: Exception) -> errors.OpError:
    code = next((code for kind, code in _ERROR_CODES.items() if isinstance(error, kind)), errors.UNKNOWN)
    message = f"{type(error).__name__}: {error}\n{''.join(traceback.format_exception(error))}"
    return errors.exception_type_from_error_code(code)(None, None, message)  # type: ignore[call-arg]


def _as_result(value: Any, wanted: DType, what: str) -> Array:
    """A copy, since the function may keep what it returned and change it later."""
    try:
        array = np.array(value, object if isinstance(value, bytes) else None, order="C")
    except (TypeError, ValueError) as error:
        raise errors.InternalError(None, None, f"{what} is not an array: {error}") from error
    if array.dtype.kind in "OSU":
        for item in array.flat:
            if not isinstance(item, str | bytes):
                raise errors.InternalError(None, None, f"Unsupported object type {type(item).__name__}")
        array, found = to_array(array, dtypes.string), dtypes.string
    else:
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        try:
            found = as_dtype(array.dtype)
        except TypeError:
            raise errors.InternalError(None, None, f"Unsupported numpy data type {array.dtype}") from None
    if found is not wanted:
        message = f"{what} is {dtypes.message_name(found)}, but expects {dtypes.message_name(wanted)}"
        raise errors.InvalidArgumentError(None, None, message)
    return array


def _call(input: list[Array], *, token: str, Tout: tuple[DType, ...], func: Any = None) -> list[Array]:
    """Calls a Python function. A graph file keeps only its `token`, so an imported op of this type cannot run."""
    if func is None:
        raise errors.InvalidArgumentError(None, None, f"callback {token} is not found: a graph file holds no Python.")
    try:
        returned = func(*(array if array.ndim else array[()] for array in input))
    except Exception as error:
        raise _translated(error) from error
    values = returned if isinstance(returned, list | tuple) else [] if returned is None else [returned]
    if len(values) != len(Tout):
        raise errors.InvalidArgumentError(
            None, None, f"{token} returns {len(values)} values, but expects to see {len(Tout)} values."
        )
    return [_as_result(value, Tout[i], f"{i}-th value returned by {token}") for i, value in enumerate(values)]


_stateful, _stateless = (
    host_op(op_type, out=lambda attrs: attrs["Tout"], types={"input": TypeList("Tin")}, shape=unknown, blocks=True)(
        _call
    )
    for op_type in ("PyFunc", "PyFuncStateless")
)


def py_func(
    func: Callable[..., Any], inp: Sequence[Any], Tout: Any, stateful: bool = True, name: str | None = None
) -> Any:
    """Calls `func` on the values of `inp`, as NumPy arrays, in each step that needs the results.

    These have the types `Tout`, unknown shapes and no gradient. A list of types gives a list of tensors, and an empty
    one gives the op. An exception in `func` becomes the `__cause__` of an `OpError`.
    """
    if not callable(func):
        raise ValueError(f"Expected func to be callable, got func of type {type(func)}")
    is_list = isinstance(Tout, list | tuple)
    definition = _stateful if stateful else _stateless
    with name_scope(name, definition.type, inp if isinstance(inp, list | tuple) else []) as scope:
        outputs = definition(inp, f"pyfunc_{next(_serials)}", Tout if is_list else [Tout], func, scope)
        if not outputs:
            graph = get_default_graph()
            return None if graph.executes_eagerly else graph.get_operation_by_name(scope.removesuffix("/"))
        return outputs if is_list else outputs[0]


def numpy_function(func: Callable[..., Any], inp: Sequence[Any], Tout: Any, name: str | None = None) -> Any:
    """The same as `py_func`."""
    return py_func(func, inp, Tout, name=name)
