"""The older home of `data.experimental`, and what never moved there."""

from __future__ import annotations

from typing import Any

from minigraph.api.data import Dataset, TFRecordDataset, structure
from minigraph.api.data.experimental import (
    AUTOTUNE,
    Counter,
    CsvDataset,
    Optional,
    RandomDataset,
    Reducer,
    SqlDataset,
    TFRecordWriter,
    bucket_by_sequence_length,
    choose_from_datasets,
    copy_to_device,
    dense_to_sparse_batch,
    enumerate_dataset,
    get_next_as_optional,
    get_single_element,
    group_by_reducer,
    group_by_window,
    ignore_errors,
    make_batched_features_dataset,
    make_csv_dataset,
    map_and_batch,
    parallel_interleave,
    parse_example_dataset,
    prefetch_to_device,
    rejection_resample,
    sample_from_datasets,
    scan,
    shuffle_and_repeat,
    unbatch,
    unique,
)
from minigraph.api.data.experimental.transforms import Transformation
from minigraph.framework import constant, dtypes
from minigraph.ops import arrays

__all__ = [
    "AUTOTUNE",
    "Counter",
    "CsvDataset",
    "Optional",
    "RandomDataset",
    "Reducer",
    "SqlDataset",
    "TFRecordWriter",
    "assert_element_shape",
    "batch_and_drop_remainder",
    "bucket_by_sequence_length",
    "choose_from_datasets",
    "copy_to_device",
    "dense_to_sparse_batch",
    "enumerate_dataset",
    "get_next_as_optional",
    "get_single_element",
    "group_by_reducer",
    "group_by_window",
    "ignore_errors",
    "make_batched_features_dataset",
    "make_csv_dataset",
    "map_and_batch",
    "padded_batch_and_drop_remainder",
    "parallel_interleave",
    "parse_example_dataset",
    "prefetch_to_device",
    "read_batch_features",
    "reduce_dataset",
    "rejection_resample",
    "sample_from_datasets",
    "scan",
    "shuffle_and_repeat",
    "sliding_window_batch",
    "sloppy_interleave",
    "unbatch",
    "unique",
]


def batch_and_drop_remainder(batch_size: Any) -> Transformation:
    """`batch`, without a smaller last batch."""
    return lambda dataset: dataset.batch(batch_size, drop_remainder=True)


def padded_batch_and_drop_remainder(batch_size: Any, padded_shapes: Any, padding_values: Any = None) -> Transformation:
    """`padded_batch`, without a smaller last batch."""
    return lambda dataset: dataset.padded_batch(batch_size, padded_shapes, padding_values, drop_remainder=True)


def sloppy_interleave(map_func: Any, cycle_length: Any, block_length: Any = 1) -> Transformation:
    """`interleave`."""
    return parallel_interleave(map_func, cycle_length, block_length)


def sliding_window_batch(
    window_size: Any, stride: Any = None, window_shift: Any = None, window_stride: Any = 1
) -> Transformation:
    """Batches of `window_size` elements, `window_stride` apart. They start `window_shift`, once `stride`, apart."""
    if stride is not None and window_shift is not None:
        raise ValueError("Cannot specify both `stride` and `window_shift`")
    shift = next(each for each in (stride, window_shift, 1) if each is not None)

    def apply(dataset: Dataset) -> Dataset:
        def batch(*parts: Any) -> Dataset:
            return Dataset.zip(parts if type(dataset.element_spec) is tuple else parts[0]).batch(window_size)

        return dataset.window(window_size, shift, window_stride, drop_remainder=True).flat_map(batch)

    return apply


def assert_element_shape(expected_shapes: Any) -> Transformation:
    """Checks the shapes of each element, and makes them its static shapes."""

    def apply(dataset: Dataset) -> Dataset:
        shapes = structure.flatten_up_to(dataset.element_spec, expected_shapes)

        def checked(*parts: Any) -> Any:
            return structure.pack(dataset.element_spec, map(arrays.ensure_shape, structure.flatten(parts), shapes))

        return dataset.map(checked)

    return apply


def reduce_dataset(dataset: Dataset, reducer: Reducer) -> Any:
    """The last state of a `Reducer` over all the elements. As in TensorFlow, its `finalize_func` is not called."""
    return dataset.reduce(reducer.init_func(constant(0, dtypes.int64)), reducer.reduce_func)


def read_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Any = TFRecordDataset,
    reader_args: Any = None,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    capacity: int = 10000,
) -> Any:
    """The next batch of `make_batched_features_dataset`."""
    dataset = make_batched_features_dataset(
        file_pattern, batch_size, features, reader, None, reader_args, num_epochs, randomize_input, capacity
    )
    return dataset.make_one_shot_iterator().get_next()
