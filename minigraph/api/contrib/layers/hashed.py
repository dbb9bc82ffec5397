"""Features that are crossed, put in buckets, or embedded by hashing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minigraph as tf
from minigraph.ops.sparse import crossing
from minigraph.ops.state import PartitionedVariable

SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY = crossing.DEFAULT_KEY
_RARE_TEXT, _RARE_NUMBER = "6ZxWzWOHxZ", 1288896567
"""What TensorFlow hashes for an empty row, so trained weights depend on these."""


def bucketize(input_tensor: Any, boundaries: Sequence[float], name: str | None = None) -> Any:
    """For each element, how many of the sorted boundaries are no greater."""
    if list(boundaries) != sorted(boundaries):
        raise ValueError(f"Expected sorted boundaries, not {boundaries}.")
    with tf.name_scope(name, "Bucketize", [input_tensor]) as scope:
        x = tf.convert_to_tensor(input_tensor)
        x = x if x.dtype is tf.float64 else tf.to_float(x)
        edges = tf.cast(tf.constant(list(boundaries), tf.float32), x.dtype)
        return tf.reduce_sum(tf.to_int32(~(x[..., None] < edges)), -1, name=scope)


def sparse_feature_cross(
    inputs: Any, hashed_output: bool = False, num_buckets: int = 0, name: str | None = None, hash_key: int | None = None
) -> Any:
    """`sparse.cross`, or with `hashed_output`, `sparse.cross_hashed`. Without a key, the hash is a weaker one."""
    if not hashed_output:
        return crossing.cross(inputs, name)
    return crossing.crossed(inputs, num_buckets, hash_key or crossing.OLD_HASH, tf.int64, name)


def scattered_embedding_lookup(
    params: Any, values: Any, dimension: int, name: str | None = None, hash_key: int | None = None
) -> Any:
    """For each value, `dimension` numbers from the places in a vector to which it hashes (Chen et al., 2015)."""
    if dimension is None or dimension <= 0:
        raise ValueError(f"Dimension must be >0. Given is {dimension}")
    shards = list(params) if isinstance(params, list | PartitionedVariable) else [params]
    with tf.name_scope(name, "scattered_embedding_lookup", [*shards, values]):
        values = tf.convert_to_tensor(values)
        size = sum(shard.shape.with_rank(1).as_list()[0] for shard in shards)
        columns = [tf.tile(tf.range(dimension)[None], [tf.size(values), 1]), tf.reshape(values, [-1, 1])]
        places = sparse_feature_cross(columns, True, size, hash_key=hash_key).values
        found = tf.reshape(tf.nn.embedding_lookup(shards, places, "div"), tf.concat([tf.shape(values), [dimension]], 0))
        found.set_shape(values.shape.concatenate([dimension]))
        return found


def scattered_embedding_lookup_sparse(
    params: Any,
    sparse_values: Any,
    dimension: int,
    combiner: str | None = None,
    default_value: Any = None,
    name: str | None = None,
    hash_key: int | None = None,
) -> Any:
    """The "mean", "sum" or "sqrtn" of each row's scattered embeddings. An empty row counts as `default_value`."""
    if not isinstance(sparse_values, tf.SparseTensor):
        raise TypeError(f"sparse_values must be a SparseTensor, not {sparse_values!r}.")
    with tf.name_scope(name, "scattered_embedding_lookup_sparse"):
        if default_value is None:
            default_value = _RARE_TEXT if sparse_values.dtype is tf.string else _RARE_NUMBER
        filled, _ = tf.sparse_fill_empty_rows(sparse_values, default_value)
        distinct, places = tf.unique(filled.values)
        table = scattered_embedding_lookup(params, distinct, dimension, hash_key=hash_key)
        return tf.nn.embedding_lookup_sparse(
            table, tf.SparseTensor(filled.indices, places, filled.dense_shape), None, combiner=combiner
        )
