"""Operations on sparse tensors."""

from minigraph.ops.sparse.basics import sparse_placeholder, sparse_tensor_to_dense, sparse_to_dense

__all__ = ["sparse_placeholder", "sparse_tensor_to_dense", "sparse_to_dense"]
