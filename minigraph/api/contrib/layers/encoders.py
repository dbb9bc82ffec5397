"""Layers that embed ids, or read positions off feature maps."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib.framework.model_variables import model_variable
from minigraph.api.contrib.framework.scoping import add_arg_scope
from minigraph.api.contrib.layers.common import channel_order, parameter
from minigraph.api.contrib.layers.plain import dense_to_sparse
from minigraph.api.layers.named import ONES
from minigraph.api.nn.sparse_embeddings import safe_embedding_lookup_sparse
from minigraph.framework import SparseTensor, convert_to_tensor, convert_to_tensor_or_sparse_tensor, name_scope
from minigraph.ops import arrays, maths, nn
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.random.initializers import Constant
from minigraph.ops.state import get_variable_scope, variable_scope


def embedding_lookup_unique(params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None) -> Any:
    """`nn.embedding_lookup`, which reads each row once, so that the gradient has no row twice."""
    with name_scope(name, "EmbeddingLookupUnique", [ids]):
        distinct, places = arrays.unique(arrays.reshape(ids, [-1]))
        rows = nn.embedding_lookup(params, distinct, partition_strategy)
        outputs = arrays.gather(rows, arrays.reshape(places, arrays.shape(ids)))
        outputs.set_shape(convert_to_tensor(ids).shape.concatenate(rows.shape[1:]))
        return outputs


def _table(sizes: list[Any], initializer: Any, regularizer: Any, trainable: bool) -> Any:
    if None in sizes and not get_variable_scope().reuse:
        raise ValueError("Must specify vocab size and embedding dimension when not reusing.")
    return model_variable("embeddings", sizes, initializer=initializer, regularizer=regularizer, trainable=trainable)


def embed_sequence(
    ids: Any,
    vocab_size: int | None = None,
    embed_dim: int | None = None,
    unique: bool = False,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """For each id, a row of the variable `embeddings`."""
    with variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = _table([vocab_size, embed_dim], initializer, regularizer, trainable)
        return embedding_lookup_unique(table, ids) if unique else nn.embedding_lookup(table, ids)


def bow_encoder(
    ids: Any,
    vocab_size: int,
    embed_dim: int,
    sparse_lookup: bool = True,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    scope: Any = None,
    reuse: Any = None,
) -> Any:
    """The mean of the embeddings of each row of ids.

    With `sparse_lookup`, negative ids do not count, nor does 0 in dense ones. A row without any others counts as [0].
    """
    with variable_scope(scope, "bow_encoder", [ids], reuse=reuse):
        table = _table([vocab_size, embed_dim], initializer, regularizer, trainable)
        if sparse_lookup:
            bags = ids if isinstance(ids, SparseTensor) else dense_to_sparse(ids)
            means = safe_embedding_lookup_sparse(table, bags, default_id=0)
            means.set_shape(convert_to_tensor_or_sparse_tensor(ids).shape[:-1].concatenate(table.shape[1:]))
            return means
        if isinstance(ids, SparseTensor):
            raise TypeError("Sparse ids need sparse_lookup=True.")
        return maths.reduce_mean(nn.embedding_lookup(table, ids), 1)


@add_arg_scope
def spatial_softmax(
    features: Any,
    temperature: float | None = None,
    name: Any = None,
    variables_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
) -> Any:
    """For each channel, the expected row and column, from -1 to 1, under a softmax over the places."""
    with variable_scope(name, "spatial_softmax"):
        if channel_order(data_format, "NHWC", "NCHW") == "channels_last":
            features = arrays.transpose(features, [0, 3, 1, 2])
        channels, height, width = (size_along(features, axis) for axis in (1, 2, 3))
        first = ONES if temperature is None else Constant(temperature)
        logits = features / parameter("temperature", (), features, first, variables_collections, trainable)
        attention = nn.softmax(arrays.reshape(logits, [-1, height * width]))
        grid = arrays.meshgrid(maths.linspace(-1.0, 1.0, height), maths.linspace(-1.0, 1.0, width), indexing="ij")
        places = maths.cast(arrays.reshape(arrays.stack(grid, -1), [-1, 2]), features.dtype)
        return arrays.reshape(maths.matmul(attention, places), [-1, channels * 2])
