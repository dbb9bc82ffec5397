"""Functions for `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minigraph.api.data import arguments, structure
from minigraph.api.data.arguments import int64
from minigraph.api.data.dataset import Dataset, DatasetSpec, inner_spec
from minigraph.api.data.functions import StructuredFunction, captured_by, trace_with_state
from minigraph.framework import Tensor, TensorShape, TensorSpec, control_dependencies, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ops import arrays, debugging, maths
from minigraph.runtime.data import mapping, shuffling, transforms

Transformation: TypeAlias = Callable[[Dataset], Dataset]
_KEY, _ANY = TensorSpec((), dtypes.int64), TensorSpec(None)


def map_and_batch(
    map_func: Any,
    batch_size: Any,
    num_parallel_batches: Any = None,
    drop_remainder: Any = False,
    num_parallel_calls: Any = None,
) -> Transformation:
    """`map`, then `batch`."""
    if num_parallel_batches is not None and num_parallel_calls is not None:
        raise ValueError("The `num_parallel_batches` and `num_parallel_calls` arguments are mutually exclusive.")
    calls = num_parallel_calls if num_parallel_batches is None else num_parallel_batches
    return lambda dataset: dataset._map(map_func, calls).batch(batch_size, drop_remainder)


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> Transformation:
    """`shuffle`, then `repeat`."""

    def apply(dataset: Dataset) -> Dataset:
        size, passes = int64(buffer_size, "buffer_size"), int64(count, "count", -1)
        return dataset._then(
            shuffling.shuffle_and_repeat(dataset._variant_tensor, size, *arguments.seeds(seed), passes)
        )

    return apply


def parallel_interleave(
    map_func: Any,
    cycle_length: Any,
    block_length: Any = 1,
    sloppy: Any = False,
    buffer_output_elements: Any = None,
    prefetch_input_elements: Any = None,
) -> Transformation:
    """`interleave`. The last three arguments are hints without effect, so the order is always the same."""
    return lambda dataset: dataset.interleave(map_func, cycle_length, block_length)._with_idle_ops(3)


def enumerate_dataset(start: Any = 0) -> Transformation:
    """`Dataset.enumerate`."""
    return lambda dataset: dataset.enumerate(start)


def unbatch() -> Transformation:
    """`Dataset.unbatch`."""
    return Dataset.unbatch


def prefetch_to_device(device: Any, buffer_size: Any = None) -> Transformation:
    """`Dataset.prefetch`: all devices share one memory."""
    return lambda dataset: dataset.prefetch(buffer_size)


def copy_to_device(target_device: Any, source_device: Any = "/cpu:0") -> Transformation:
    """Changes nothing: all devices share one memory."""
    return lambda dataset: dataset


def ignore_errors() -> Transformation:
    """Leaves out the elements that cause an error."""
    return lambda dataset: dataset._then(transforms.ignore_errors(dataset._variant_tensor))


def unique() -> Transformation:
    """Leaves out the elements that came before."""

    def apply(dataset: Dataset) -> Dataset:
        if dataset.output_types not in (dtypes.int32, dtypes.int64, dtypes.string):
            raise TypeError("`unique()` only supports inputs with a single int32, int64 or string component.")
        return dataset._then(transforms.unique(dataset._variant_tensor))

    return apply


def take_while(predicate: Any) -> Transformation:
    """Ends the dataset at the first element for which `predicate` gives False."""

    def apply(dataset: Dataset) -> Dataset:
        function = StructuredFunction(predicate, dataset.element_spec, "take_while()")
        function.returning_scalar(dtypes.bool, "`predicate` must return a scalar boolean tensor.")
        return dataset._then(mapping.take_while(dataset._variant_tensor, function.captured, function))

    return apply


def scan(initial_state: Any, scan_func: Any) -> Transformation:
    """A `map` with a state: `state, output = scan_func(state, element)`."""

    def state_of(result: Any) -> Any:
        if not (isinstance(result, tuple) and len(result) == 2):
            raise TypeError("The scan function must return a pair comprising the new state and the output value.")
        return result[0]

    def apply(dataset: Dataset) -> Dataset:
        with name_scope("initial_state"):
            state = structure.normalized(initial_state)
        spec = structure.map_leaves(structure.spec_of, state)
        function, _ = trace_with_state(scan_func, spec, dataset.element_spec, "scan()", state_of)
        variant = mapping.scan(dataset._variant_tensor, structure.to_tensors(state), function.captured, function)
        return dataset._then(variant, function.result_spec[1])

    return apply


def _int64_function(func: Any, element_spec: Any, name: str) -> StructuredFunction:
    function = StructuredFunction(lambda *parts: convert(func(*parts), dtypes.int64), element_spec, name)
    return function.returning_scalar(dtypes.int64, f"`{name}` must return a single tf.int64 scalar tensor.")


def group_by_window(
    key_func: Any, reduce_func: Any, window_size: Any = None, window_size_func: Any = None
) -> Transformation:
    """Collects the elements of each key, and passes each full window, as a dataset, to `reduce_func(key, window)`."""
    if (window_size is None) == (window_size_func is None):
        raise ValueError("Must pass either window_size or window_size_func.")

    def apply(dataset: Dataset) -> Dataset:
        functions = (
            _int64_function(key_func, dataset.element_spec, "key_func"),
            _int64_function(window_size_func or (lambda key: window_size), _KEY, "window_size_func"),
            StructuredFunction(reduce_func, (_KEY, DatasetSpec(dataset.element_spec)), "group_by_window()"),
        )
        spec = inner_spec(functions[2])
        return dataset._then(mapping.group_by_window(dataset._variant_tensor, captured_by(functions), functions), spec)

    return apply


class Reducer(NamedTuple):
    """`state = init_func(key)`, `state = reduce_func(state, element)`, and `result = finalize_func(state)`."""

    init_func: Any
    reduce_func: Any
    finalize_func: Any


def group_by_reducer(key_func: Any, reducer: Reducer) -> Transformation:
    """One result for each key, in the order of the keys."""

    def apply(dataset: Dataset) -> Dataset:
        what, spec = "group_by_reducer()", dataset.element_spec
        key, start = _int64_function(key_func, spec, "key_func"), StructuredFunction(reducer.init_func, _KEY, what)
        step, state = trace_with_state(reducer.reduce_func, start.result_spec, spec, what, lambda result: result)
        functions = key, start, step, StructuredFunction(reducer.finalize_func, state, what)
        variant = mapping.group_by_reducer(dataset._variant_tensor, captured_by(functions), functions)
        return dataset._then(variant, functions[3].result_spec)

    return apply


def bucket_by_sequence_length(
    element_length_func: Any,
    bucket_boundaries: Sequence[int],
    bucket_batch_sizes: Sequence[int],
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: Any = False,
) -> Transformation:
    """Batches together the elements whose lengths lie between the same two boundaries, so that padding is short."""
    if len(bucket_batch_sizes) != len(bucket_boundaries) + 1:
        raise ValueError("len(bucket_batch_sizes) must equal len(bucket_boundaries) + 1")
    boundaries, batch_sizes = np.array(bucket_boundaries, np.int64), np.array(bucket_batch_sizes, np.int64)

    def bucket_of(*element: Any) -> Tensor:
        length = maths.cast(element_length_func(*element), dtypes.int64)
        return maths.reduce_sum(maths.cast(length >= boundaries, dtypes.int64))

    def size_of(bucket: Tensor) -> Tensor:
        return arrays.gather(batch_sizes, bucket)

    def longest_in(bucket: Tensor) -> Tensor:
        message = "When pad_to_bucket_boundary=True, elements must have length < max(bucket_boundaries)."
        with control_dependencies([debugging.Assert(bucket < len(boundaries), [message])]):
            return arrays.gather(boundaries, bucket) - 1

    def batches(bucket: Tensor, window: Dataset) -> Dataset:
        if no_padding:
            return window.batch(size_of(bucket), drop_remainder)
        shapes = window.output_shapes if padded_shapes is None else padded_shapes
        if pad_to_bucket_boundary:
            longest, given = longest_in(bucket), structure.flatten_up_to(window.element_spec, shapes)
            filled = ([longest if size is None else size for size in TensorShape(each).as_list()] for each in given)
            shapes = structure.pack(window.element_spec, filled)
        return window.padded_batch(size_of(bucket), shapes, padding_values, drop_remainder)

    return lambda dataset: group_by_window(bucket_of, batches, window_size_func=size_of)(dataset._with_idle_ops(1))


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> Transformation:
    """Batches tensors of different shapes as one sparse tensor. A size of -1 in `row_shape` is the largest."""

    def listed(row: Tensor) -> SparseTensor:
        shape, wanted = arrays.shape(row, out_type=dtypes.int64), arguments.padded_shape(row_shape, _ANY)[0]
        fits = maths.reduce_all((wanted < 0) | (shape <= wanted))
        with control_dependencies([debugging.Assert(fits, ["An element is larger than the row shape:", shape])]):
            indices = arrays.where(arrays.fill(shape, True))
        return SparseTensor(indices, arrays.reshape(row, [-1]), maths.maximum(shape, wanted))

    def apply(dataset: Dataset) -> Dataset:
        if not isinstance(dataset.element_spec, TensorSpec):
            raise TypeError(f"The elements must have a single component, but are {dataset.output_types}.")
        return dataset.map(listed).batch(batch_size)

    return apply
