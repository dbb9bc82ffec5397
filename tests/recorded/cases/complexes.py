"""Complex numbers. `z(2, 3)` is a complex input."""

NAMES = {"z": lambda b: lambda *shape: b.tf.complex(b.x(*shape), b.x(*shape))}

EXPRESSIONS = """
    [f(z(2, 3) * 2) for f in (tf.rsqrt, tf.log1p, tf.tan, tf.sinh, tf.cosh, tf.tanh, tf.sigmoid)]
    no gradient [f(z(2, 3) * 2) for f in (tf.asinh, tf.acosh, tf.atanh)]
    no gradient tf.squared_difference(z(2, 3), z(3)), tf.div_no_nan(z(2), z(2) * [0, 1])
    no gradient tf.math.xlogy(z(2) * [0, 1], z(2)), tf.math.xdivy(z(2) * [0, 1], z(2) * [0, 1])
    no gradient tf.math.multiply_no_nan(z(2) * [inf, 1], z(2) * [0, 1]), tf.where(z(3) * [1, 0, 1])
    tf.reduce_prod(z(2, 3), 1), tf.reduce_prod(z(2, 3) * [[0, 1, 1], [0, 0, 1]], 1)
    no gradient tf.cumprod(z(2, 3), 1, exclusive=True), tf.unsorted_segment_prod(z(3, 2), [2, 0, 2], 3)
    tf.norm(z(2, 3)), tf.norm(z(2, 3), 1, axis=1), tf.norm(z(2, 3), np.inf, axis=(0, 1))
    no gradient tf.math.reduce_variance(z(2, 3), 1), tf.math.reduce_std(z(4)), tf.math.reduce_euclidean_norm(z(3))
    tf.scatter_nd([[1], [1]], z(2, 2), [3, 2]), tf.tensor_scatter_add(z(3, 2), [[1], [1]], z(2, 2))
    tf.nn.bias_add(z(2, 3), z(3)), tf.pad(z(2, 3), [[0, 0], [2, 1]], "REFLECT"), tf.segment_mean(z(3), [0, 0, 1])
    tf.einsum("ij,kj->ik", z(2, 3), z(4, 3)), tf.tensordot(z(2, 3), tf.reshape(z(3, 2), [3, 2]), 1)
    no gradient tf.sparse_tensor_dense_matmul(tf.SparseTensor([[0, 0], [1, 2]], z(2), [2, 3]), z(2, 3), False, True)
"""
