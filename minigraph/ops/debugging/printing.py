"""Printing tensors while a step runs."""

from __future__ import annotations

import logging
import pprint
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.framework import IndexedSlices, Operation, Tensor, dtypes, is_tensor, nest
from minigraph.ir import prim
from minigraph.ir.scalars import Array
from minigraph.ops.core import Lowered, State, TypeList, element_of, host_op, lowering, scalar, unchanged
from minigraph.ops.core.declaration import Attrs, HostOpDef
from minigraph.ops.core.gradient_registry import accepts_slices
from minigraph.ops.core.hosting import invalid
from minigraph.ops.core.lowering import snapshot
from minigraph.ops.debugging import text
from minigraph.ops.debugging.guarded import call_host_if

_FILE = "file://"
_LEVELS = {"log(info)": logging.INFO, "log(warning)": logging.WARNING, "log(error)": logging.ERROR}


def _write(line: str, stream: str) -> None:
    if stream in _LEVELS:
        logging.getLogger("minigraph").log(_LEVELS[stream], "%s", line.removesuffix("\n"))
    elif stream.startswith(_FILE):
        try:
            with open(stream.removeprefix(_FILE), "a", encoding="utf-8") as file:
                file.write(line)
        except OSError as error:
            raise invalid(f"Cannot print to {stream}: {error.strerror}") from error
    elif stream in ("stdout", "stderr"):
        getattr(sys, stream).write(line)
        getattr(sys, stream).flush()
    else:
        raise invalid(f"Unknown output stream: {stream}")


def _print_data(input: Array, data: list[Array], *, message: str = "", first_n: int = -1, summarize: int = 3) -> Array:
    """The same value as `input`. Computing it prints `data`."""
    _write(message + "".join(text.leading(item, summarize) for item in data) + "\n", "stderr")
    return input


class _PrintOp(HostOpDef[Tensor]):
    def lower(self, inputs: Sequence[Lowered], attrs: Attrs) -> Sequence[Lowered]:
        value, *data = map(snapshot, inputs)
        # The value itself never visits Python; an empty stand-in makes the trip.
        stand_in = prim.constant(np.empty(0, element_of(attrs["T"]).numpy))
        if attrs["first_n"] < 0:
            lowering().host_call([stand_in, *data], [stand_in.type])
        else:
            count = lowering().state().read()
            call_host_if(count < attrs["first_n"], [stand_in, *data], [stand_in.type])
            lowering().state().write(count + 1)
        return [value]


_print_op = _PrintOp(
    "Print",
    _print_data,
    "T",
    {
        "types": {"data": TypeList("U")},
        "shape": unchanged,
        "differentiable": True,
        "state": lambda name, attrs: State(f"{name}:printed", lambda: np.zeros((), np.int64)),
    },
    blocks=False,
)


@_print_op.gradient
@accepts_slices
def _print_gradient(op: Operation, grad: Tensor) -> list[Tensor | None]:
    return [grad, *[None] * (len(op.inputs) - 1)]


def Print(
    input_: Any,
    data: Sequence[Any],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The same value as `input_`. The first `first_n` times that a session computes it, `data` goes to stderr."""
    return _print_op(input_, data, message, first_n, summarize, name)


def _formatted_shape(op: Operation) -> Any:
    holes = op.attrs["template"].count(op.attrs["placeholder"])
    if not op.attrs["placeholder"] or holes != len(op.inputs):
        raise ValueError(f"The template has {holes} placeholder(s), but there are {len(op.inputs)} tensor(s) to format")
    return scalar(op)


@host_op("StringFormat", out=dtypes.string, types={"inputs": TypeList("T")}, shape=_formatted_shape)
def string_format(inputs: list[Array], *, template: str = "%s", placeholder: str = "%s", summarize: int = 3) -> bytes:
    """The template with each placeholder replaced by a tensor, cut to `summarize` entries at each end of an axis."""
    first, *rest = template.split(placeholder)
    return (first + "".join(text.edges(array, summarize) + after for array, after in zip(inputs, rest))).encode()


@host_op("PrintV2", out=None, types={"input": dtypes.string}, ranks={"input": 0})
def _print_string(input: Array, *, output_stream: str = "stderr", end: str = "\n") -> None:
    """Prints a string."""
    _write(input.item().decode(errors="backslashreplace") + end, output_stream)


def _stream_name(stream: Any) -> str:
    if stream is None or stream is sys.stderr or stream is sys.__stderr__:
        return "stderr"
    if stream is sys.stdout or stream is sys.__stdout__:
        return "stdout"
    if isinstance(stream, str) and stream.startswith(_FILE):
        return stream
    level = getattr(stream, "__name__", "")
    name = f"log({'warning' if level == 'warn' else level})"
    if name not in _LEVELS:
        raise ValueError(
            f"Unsupported output stream {stream!r}. Supported are sys.stdout, sys.stderr, the logging functions info, "
            "warning and error, and 'file://<filepath>'."
        )
    return name


class _Verbatim:
    def __init__(self, shown: str) -> None:
        self._shown = shown

    def __repr__(self) -> str:
        return self._shown


class _Slices(NamedTuple):
    indices: Tensor
    values: Tensor


def _template(inputs: Sequence[Any], sep: str, placeholder: str) -> str:
    def marked(leaf: Any) -> Any:
        return _Verbatim(placeholder) if is_tensor(leaf) else leaf

    return sep.join(
        item if isinstance(item, str) else pprint.pformat(nest.map_structure(marked, item)) for item in inputs
    )


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
    **unknown: Any,
) -> Operation:
    """An op that prints tensors, Python values and nests of both, by default to stderr.

    A tensor shows `summarize` entries at each end of an axis, or with -1 all of them.
    """
    if unknown:
        raise ValueError(f"Unrecognized keyword arguments for tf.print: {unknown}")
    stream = _stream_name(output_stream)
    inputs = nest.map_structure(lambda x: _Slices(x.indices, x.values) if isinstance(x, IndexedSlices) else x, inputs)
    tensors = [leaf for leaf in nest.flatten(inputs) if is_tensor(leaf)]
    only = inputs[0] if len(inputs) == 1 and is_tensor(inputs[0]) else None
    if only is not None and only.dtype.base_dtype is dtypes.string and only.shape.rank == 0:
        return _print_string(only, stream, end, name)
    placeholder = "<{}>"
    while placeholder in _template(inputs, sep, ""):
        placeholder = f"<{placeholder}>"
    formatted = string_format(tensors, _template(inputs, sep, placeholder), placeholder, summarize)
    return _print_string(formatted, stream, end, name)
