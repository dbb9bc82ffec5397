"""Ops that make, measure and rearrange tensors."""

from minigraph.ops.arrays.blocks import (
    batch_to_space,
    batch_to_space_nd,
    depth_to_space,
    required_space_to_batch_paddings,
    space_to_batch,
    space_to_batch_nd,
    space_to_depth,
)
from minigraph.ops.arrays.diagonals import (
    diag,
    diag_part,
    matrix_band_part,
    matrix_diag,
    matrix_diag_part,
    matrix_set_diag,
)
from minigraph.ops.arrays.filling import eye, fill, ones, ones_like, zeros, zeros_like
from minigraph.ops.arrays.gathering import batch_gather, gather, gather_nd
from minigraph.ops.arrays.gathering import gather_along as gather_along
from minigraph.ops.arrays.gathering import gathered_rows as gathered_rows
from minigraph.ops.arrays.joining import concat, split
from minigraph.ops.arrays.measuring import (
    broadcast_dynamic_shape,
    broadcast_static_shape,
    ensure_shape,
    rank,
    shape,
    shape_n,
    size,
)
from minigraph.ops.arrays.packing import parallel_stack, stack, unstack
from minigraph.ops.arrays.padding import pad
from minigraph.ops.arrays.reordering import invert_permutation, reverse, reverse_sequence, roll
from minigraph.ops.arrays.repeating import meshgrid, repeat, tile
from minigraph.ops.arrays.reshaping import broadcast_to, expand_dims, matrix_transpose, reshape, squeeze, transpose
from minigraph.ops.arrays.scattering import (
    dynamic_partition,
    dynamic_stitch,
    scatter_nd,
    tensor_scatter_nd_add,
    tensor_scatter_nd_sub,
    tensor_scatter_nd_update,
)
from minigraph.ops.arrays.scattering import scatter_rows as scatter_rows
from minigraph.ops.arrays.selecting import boolean_mask, one_hot, sequence_mask, where, where_v2
from minigraph.ops.arrays.sets import setdiff1d, unique, unique_with_counts
from minigraph.ops.arrays.slicing import newaxis, slice, strided_slice
from minigraph.ops.arrays.sorting import argsort, searchsorted, sort
from minigraph.ops.arrays.sorting import in_top_k as in_top_k
from minigraph.ops.arrays.sorting import top_k as top_k
from minigraph.ops.arrays.strides import parse_index as parse_index
from minigraph.ops.arrays.strides import resolve_index as resolve_index

reverse_v2 = reverse
tensor_scatter_add = tensor_scatter_nd_add
tensor_scatter_sub = tensor_scatter_nd_sub
tensor_scatter_update = tensor_scatter_nd_update

__all__ = [
    "argsort",
    "batch_gather",
    "batch_to_space",
    "batch_to_space_nd",
    "boolean_mask",
    "broadcast_dynamic_shape",
    "broadcast_static_shape",
    "broadcast_to",
    "concat",
    "depth_to_space",
    "diag",
    "diag_part",
    "dynamic_partition",
    "dynamic_stitch",
    "ensure_shape",
    "expand_dims",
    "eye",
    "fill",
    "gather",
    "gather_nd",
    "invert_permutation",
    "matrix_band_part",
    "matrix_diag",
    "matrix_diag_part",
    "matrix_set_diag",
    "matrix_transpose",
    "meshgrid",
    "newaxis",
    "one_hot",
    "ones",
    "ones_like",
    "pad",
    "parallel_stack",
    "rank",
    "repeat",
    "required_space_to_batch_paddings",
    "reshape",
    "reverse",
    "reverse_sequence",
    "reverse_v2",
    "roll",
    "scatter_nd",
    "searchsorted",
    "sequence_mask",
    "setdiff1d",
    "shape",
    "shape_n",
    "size",
    "slice",
    "sort",
    "space_to_batch",
    "space_to_batch_nd",
    "space_to_depth",
    "split",
    "squeeze",
    "stack",
    "strided_slice",
    "tensor_scatter_add",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "tensor_scatter_sub",
    "tensor_scatter_update",
    "tile",
    "transpose",
    "unique",
    "unique_with_counts",
    "unstack",
    "where",
    "where_v2",
    "zeros",
    "zeros_like",
]
