"""`tf.sparse`: tensors that list only some of their elements."""

from minigraph.framework import SparseTensor
from minigraph.ops import maths as _maths
from minigraph.ops import sparse as _sparse
from minigraph.ops.queues.accumulators import SparseConditionalAccumulator
from minigraph.ops.sparse.arranging import expand_dims, eye
from minigraph.ops.sparse.basics import from_dense
from minigraph.ops.sparse.crossing import cross, cross_hashed

__all__ = [
    "SparseConditionalAccumulator",
    "SparseTensor",
    "add",
    "concat",
    "cross",
    "cross_hashed",
    "expand_dims",
    "eye",
    "fill_empty_rows",
    "from_dense",
    "mask",
    "matmul",
    "maximum",
    "merge",
    "minimum",
    "placeholder",
    "reduce_max",
    "reduce_max_sparse",
    "reduce_sum",
    "reduce_sum_sparse",
    "reorder",
    "reset_shape",
    "reshape",
    "retain",
    "segment_mean",
    "segment_sqrt_n",
    "segment_sum",
    "slice",
    "softmax",
    "sparse_dense_matmul",
    "split",
    "to_dense",
    "to_indicator",
    "transpose",
]

add = _sparse.sparse_add
concat = _sparse.sparse_concat
fill_empty_rows = _sparse.sparse_fill_empty_rows
mask = _sparse.sparse_mask
maximum = _sparse.sparse_maximum
merge = _sparse.sparse_merge
minimum = _sparse.sparse_minimum
placeholder = _sparse.sparse_placeholder
reduce_max = _sparse.sparse_reduce_max
reduce_max_sparse = _sparse.sparse_reduce_max_sparse
reduce_sum = _sparse.sparse_reduce_sum
reduce_sum_sparse = _sparse.sparse_reduce_sum_sparse
reorder = _sparse.sparse_reorder
reset_shape = _sparse.sparse_reset_shape
reshape = _sparse.sparse_reshape
retain = _sparse.sparse_retain
slice = _sparse.sparse_slice
softmax = _sparse.sparse_softmax
split = _sparse.sparse_split
to_indicator = _sparse.sparse_to_indicator
transpose = _sparse.sparse_transpose
segment_mean = _maths.sparse_segment_mean
segment_sqrt_n = _maths.sparse_segment_sqrt_n
segment_sum = _maths.sparse_segment_sum
matmul = sparse_dense_matmul = _sparse.sparse_tensor_dense_matmul
to_dense = _sparse.sparse_tensor_to_dense
