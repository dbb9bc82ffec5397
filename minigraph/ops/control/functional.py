"""Loops over the rows of tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.framework import nest
from minigraph.framework.conversion import convert
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays, autodiff, maths
from minigraph.ops.control.loops import while_loop
from minigraph.ops.control.tensor_array import TensorArray


class _Rows:
    """A nest of tensors that have the same number of rows."""

    def __init__(self, fn: Any, elems: Any) -> None:
        if not callable(fn):
            raise TypeError("fn must be callable.")
        if isinstance(elems, SparseTensor):
            raise TypeError("To perform a map on the values of a sparse tensor, map over its `values`.")
        self._structure = elems
        self.tensors = [convert(each, name="elem") for each in nest.flatten(elems)]
        if not self.tensors or any(tensor.shape.rank == 0 for tensor in self.tensors):
            raise ValueError("elems must be a 1+ dimensional Tensor, not a scalar")
        self._static_count = TensorShape([None])
        for tensor in self.tensors:
            self._static_count = self._static_count.merge_with(tensor.shape[:1])
        (known,) = self._static_count.as_list()
        self.count = arrays.shape(self.tensors[0])[0] if known is None else known
        self._arrays = [TensorArray(tensor.dtype, self.count).unstack(tensor) for tensor in self.tensors]

    def __getitem__(self, index: Any) -> Any:
        return nest.pack_sequence_as(self._structure, [array.read(index) for array in self._arrays])

    def stacked(self, like: Any, results: Sequence[TensorArray]) -> Any:
        tensors = [result.stack() for result in results]
        for tensor in tensors:
            tensor.set_shape(self._static_count.concatenate(tensor.shape[1:]))
        return nest.pack_sequence_as(like, tensors)


def _flat_like(structure: Any, result: Any) -> list[Any]:
    nest.assert_same_structure(structure, result, check_types=False)
    return nest.flatten(result)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    """Stacks `fn` of each row of `elems`. `dtype` is the nest of the results' types, if it is not that of `elems`."""
    with name_scope(name, "map", nest.flatten(elems)):
        rows = _Rows(fn, elems)
        like = elems if dtype is None else dtype
        types = [tensor.dtype for tensor in rows.tensors] if dtype is None else nest.flatten(dtype)

        def body(index: Tensor, results: list[TensorArray]) -> tuple[Tensor, list[TensorArray]]:
            values = _flat_like(like, fn(rows[index]))
            written = [result.write(index, value) for result, value in zip(results, values)]
            return index + 1, written

        empty = [TensorArray(each, rows.count, infer_shape=infer_shape) for each in types]
        iterations = 10 if parallel_iterations is None else parallel_iterations
        _, results = while_loop(lambda index, _: index < rows.count, body, (0, empty), None, iterations, back_prop)
        return rows.stacked(like, results)


def _accumulate(
    fn: Callable[[Any, Any], Any],
    rows: _Rows,
    initializer: Any,
    reverse: bool,
    outputs: Callable[[list[Tensor]], list[TensorArray]],
    parallel_iterations: int,
    back_prop: bool,
) -> tuple[Any, list[TensorArray]]:
    """The last value of an accumulator, and all its values in the arrays that `outputs` makes for its tensors."""

    def position(step: Any) -> Any:
        return rows.count - 1 - step if reverse else step

    first = rows[position(0)] if initializer is None else initializer
    start = [convert(each) for each in nest.flatten(first)]
    history = outputs(start)
    if initializer is None:
        history = [array.write(position(0), value) for array, value in zip(history, start)]

    def body(step: Tensor, values: list[Tensor], history: list[TensorArray]) -> tuple[Any, ...]:
        index = position(step)
        values = _flat_like(first, fn(nest.pack_sequence_as(first, values), rows[index]))
        written = [array.write(index, value) for array, value in zip(history, values)]
        return step + 1, values, written

    variables = (int(initializer is None), start, history)
    _, last, history = while_loop(
        lambda step, *_: step < rows.count, body, variables, None, parallel_iterations, back_prop
    )
    return nest.pack_sequence_as(first, last), history


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Stacks each value of `a = fn(a, row)`. Without `initializer`, `a` starts as the first row."""
    with name_scope(name, "scan", nest.flatten(elems)):
        rows = _Rows(fn, elems)

        def outputs(start: list[Tensor]) -> list[TensorArray]:
            return [
                TensorArray(
                    x.dtype, rows.count, infer_shape=infer_shape, element_shape=x.shape if infer_shape else None
                )
                for x in start
            ]

        return rows.stacked(*_accumulate(fn, rows, initializer, reverse, outputs, parallel_iterations, back_prop))


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of `a = fn(a, row)`. Without `initializer`, `a` starts as the first row."""
    with name_scope(name, "foldl", nest.flatten(elems)):
        return _accumulate(fn, _Rows(fn, elems), initializer, False, lambda _: [], parallel_iterations, back_prop)[0]


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """As `foldl`, from the last row to the first."""
    with name_scope(name, "foldr", nest.flatten(elems)):
        return _accumulate(fn, _Rows(fn, elems), initializer, True, lambda _: [], parallel_iterations, back_prop)[0]


def hessians(
    ys: Any,
    xs: Any,
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
) -> list[Tensor]:
    """The second derivatives of the sum of `ys` for each of `xs`, in a tensor that has the axes of that `x` twice."""
    xs = list(xs) if isinstance(xs, list | tuple) else [xs]
    options = (name, colocate_gradients_with_ops, gate_gradients, aggregation_method, None, "zero")

    def hessian(x: Any, gradient: Any) -> Tensor:
        flat = arrays.reshape(gradient, [-1])
        rows = map_fn(
            lambda i: convert(autodiff.gradients(flat[i], x, None, *options)[0]),
            maths.range(arrays.size(x)),
            flat.dtype,
        )
        result: Tensor = arrays.reshape(rows, arrays.concat([arrays.shape(x)] * 2, 0))
        return result

    return [*map(hessian, xs, autodiff.gradients(ys, xs, None, *options))]
