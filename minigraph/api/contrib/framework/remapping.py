"""Initializers that read a matrix from a checkpoint, and move its rows and columns to fit new vocabularies."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import minigraph as tf
from minigraph.api.train.warm_starting import VocabInfo, old_positions


class _Axis(NamedTuple):
    size: int
    buckets: int
    old_file: Any
    new_file: Any
    old_size: int = -1

    def check(self, name: str) -> None:
        if self.buckets < 0:
            raise ValueError(f"num_{name}_oov_buckets must be non-negative, but is {self.buckets}.")
        if bool(self.old_file) != bool(self.new_file):
            raise ValueError(f"old_{name}_vocab_file and new_{name}_vocab_file must be given together, or neither.")

    def sources(self) -> Any:
        """Where each word was, or -1 for a new one."""
        if not self.new_file:
            return np.arange(self.size)
        return old_positions(VocabInfo(self.new_file, self.size, self.buckets, self.old_file, self.old_size))


def _remapped(stored: Any, rows: Any, columns: Any, initializer: Any) -> Any:
    """The cells that have no source take the numbers of one column from the initializer, in order."""
    old_rows, old_columns = rows >= 0, columns >= 0
    known = tf.gather(tf.gather(stored, rows[old_rows]), columns[old_columns], axis=1)
    new_count = len(rows) * len(columns) - int(old_rows.sum()) * int(old_columns.sum())
    fresh = tf.convert_to_tensor(initializer([new_count, 1]), tf.float32)
    is_old = tf.reshape(tf.logical_and(old_rows[:, None], old_columns[None]), [-1])
    places = tf.dynamic_partition(tf.range(tf.size(is_old)), tf.to_int32(is_old), 2)
    cells = tf.dynamic_stitch(places, [tf.reshape(each, [-1]) for each in (fresh, known)])
    return tf.reshape(cells, [len(rows), len(columns)])


def load_and_remap_matrix_initializer(
    ckpt_path: Any,
    old_tensor_name: str,
    new_row_vocab_size: int,
    new_col_vocab_size: int,
    old_row_vocab_size: int = -1,
    old_row_vocab_file: Any = None,
    new_row_vocab_file: Any = None,
    old_col_vocab_file: Any = None,
    new_col_vocab_file: Any = None,
    num_row_oov_buckets: int = 0,
    num_col_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    """An initializer for a float32 matrix, which may be partitioned by rows. The files have one word a line.

    New words, and the buckets after the words, start from `initializer` or as zeros.
    `max_rows_in_memory` has no effect.
    """
    initializer = tf.zeros_initializer() if initializer is None else initializer
    if not callable(initializer):
        raise TypeError(f"initializer must be callable, but is {initializer!r}.")
    down = _Axis(new_row_vocab_size, num_row_oov_buckets, old_row_vocab_file, new_row_vocab_file, old_row_vocab_size)
    across = _Axis(new_col_vocab_size, num_col_oov_buckets, old_col_vocab_file, new_col_vocab_file)

    def initialize(shape: Any, dtype: Any = tf.float32, partition_info: Any = None) -> Any:
        down.check("row")
        across.check("col")
        if tf.as_dtype(dtype) != tf.float32:
            raise TypeError(f"Only float32 matrices can be remapped, not {tf.as_dtype(dtype).name}.")
        sizes, whole = tf.TensorShape(shape).as_list(), [axis.size + axis.buckets for axis in (down, across)]
        start = 0 if partition_info is None else partition_info.single_offset(sizes)
        if len(sizes) != 2 or not 0 < sizes[0] <= whole[0] - start or sizes[1] != whole[1]:
            raise ValueError(f"The shape {sizes}, from row {start} on, does not fit the words and buckets, {whole}.")
        rows = down.sources()[start : start + sizes[0]]
        (stored,) = tf.raw_ops.RestoreV2(
            prefix=ckpt_path, tensor_names=[old_tensor_name], shape_and_slices=[""], dtypes=[tf.float32]
        )
        if not across.new_file:
            message = f"Without column vocabularies, {old_tensor_name} must have {across.size} columns."
            with tf.control_dependencies([tf.assert_equal(tf.shape(stored)[1], across.size, message=message)]):
                stored = tf.identity(stored)
        matrix = _remapped(stored, rows, across.sources(), initializer)
        if len(rows) < sizes[0]:
            matrix = tf.concat([matrix, initializer([sizes[0] - len(rows), across.size])], 0)
        return tf.concat([matrix, initializer([sizes[0], across.buckets])], 1) if across.buckets else matrix

    return initialize


def load_embedding_initializer(
    ckpt_path: Any,
    embedding_tensor_name: str,
    new_vocab_size: int,
    embedding_dim: int,
    old_vocab_file: Any,
    new_vocab_file: Any,
    old_vocab_size: int = -1,
    num_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    """Remaps rows. By default new ones are truncated normal, with a deviation of `embedding_dim ** -0.5`."""
    return load_and_remap_matrix_initializer(
        *(ckpt_path, embedding_tensor_name, new_vocab_size, embedding_dim),
        *(old_vocab_size, old_vocab_file, new_vocab_file),
        num_row_oov_buckets=num_oov_buckets,
        initializer=initializer or tf.truncated_normal_initializer(stddev=embedding_dim**-0.5),
    )


def load_linear_multiclass_bias_initializer(
    ckpt_path: Any,
    bias_tensor_name: str,
    new_class_vocab_size: int,
    old_class_vocab_file: Any,
    new_class_vocab_file: Any,
    num_class_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    """Remaps a column that has a row for each class."""
    return load_and_remap_matrix_initializer(
        *(ckpt_path, bias_tensor_name, new_class_vocab_size, 1, -1, old_class_vocab_file, new_class_vocab_file),
        num_row_oov_buckets=num_class_oov_buckets,
        initializer=initializer,
    )


def load_variable_slot_initializer(
    ckpt_path: Any,
    old_tensor_name: str,
    primary_partition_info: Any,
    new_row_vocab_size: int,
    new_col_vocab_size: int,
    old_row_vocab_file: Any = None,
    new_row_vocab_file: Any = None,
    old_col_vocab_file: Any = None,
    new_col_vocab_file: Any = None,
    num_row_oov_buckets: int = 0,
    num_col_oov_buckets: int = 0,
    initializer: Any = None,
    max_rows_in_memory: int = -1,
) -> Callable[..., Any]:
    """Remaps an optimizer's slot for the part of a variable that `primary_partition_info` describes."""
    load = load_and_remap_matrix_initializer(
        *(ckpt_path, old_tensor_name, new_row_vocab_size, new_col_vocab_size, -1),
        *(old_row_vocab_file, new_row_vocab_file, old_col_vocab_file, new_col_vocab_file),
        *(num_row_oov_buckets, num_col_oov_buckets, initializer),
    )
    return lambda shape, dtype=tf.float32, partition_info=None: load(shape, dtype, primary_partition_info)
