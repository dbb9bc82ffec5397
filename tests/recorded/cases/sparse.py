"""Sparse tensors and sets."""

NAMES = {
    "sp": lambda b: b.tf.sparse,
    "S": lambda b: b.tf.SparseTensor,
    "ids": lambda b: lambda *shape: b.sparse(*shape, dtype="int64"),
    "words": lambda b: lambda *words: b.tf.SparseTensor([[0, 0], [0, 1], [2, 0]], words, [3, 2]),
}

EXPRESSIONS = """
    sp.to_dense(sparse(3, 4)), tf.sparse_tensor_to_dense(sparse(2, 3, 2), 7.0)
    sp.to_dense(sparse(3, 4, order=-1), validate_indices=False), sp.to_dense(words("a", "b", "c"), "-")
    bad sp.to_dense(sparse(3, 4, order=-1))
    bad sp.to_dense(S(fed([[3, 0]], "int64"), [1.0], [3, 2]))
    bad S([[0, 1]], [1.0, 2.0], [2, 2])
    no gradient tf.sparse_to_dense(fed([1, 3]), [5], x(), -1.0), tf.sparse_to_dense(2, [4], 1)
    sp.from_dense(tf.nn.relu(x(3, 4)))
    tf.shape(sparse(3, 4)), tf.size(sparse(3, 4)), tf.rank(sparse(3, 4)), tf.cast(sparse(2, 3), tf.float64)
    tf.sparse_tensor_dense_matmul(sparse(4, 5, order=-1), x(5, 3))
    sp.matmul(sparse(5, 4), x(5, 3), adjoint_a=True), sp.matmul(sparse(4, 5), x(3, 5), adjoint_b=True)
    sp.sparse_dense_matmul(sparse(5, 4, dtype="float64"), x(3, 5, dtype="float64"), True, True)
    sp.matmul(S(np.zeros([0, 2]), np.zeros(0, "f"), [2, 3]), x(3, 2))
    bad sp.matmul(sparse(4, 5), x(4, 3))
    bad sp.matmul(S(fed([[0, 3]], "int64"), [1.0], [3, 3]), x(3, 2))
    tf.sparse_matmul(x(2, 3), x(2, 4), transpose_a=True)
    sp.reorder(sparse(3, 4, 2, order=-1)), sp.reorder(words("a", "b", "c"))
    sp.retain(S([[0], [2], [3]], x(3), [5]), fed([True, False, True], "bool"))
    sp.reshape(sparse(3, 4), [2, -1, 2]), sp.reshape(sparse(3, 4), fed([12]))
    bad sp.reshape(sparse(3, 4), [5, 2])
    sp.transpose(sparse(3, 4)), sp.transpose(sparse(3, 4, 2), [1, 2, 0])
    sp.expand_dims(sparse(3, 4)), sp.expand_dims(sparse(3, 4), 0), sp.expand_dims(sparse(3, 4), -2)
    no gradient sp.concat(1, [sparse(3, 4), sparse(3, 2)]), sp.concat(-2, [sparse(3, 4), sparse(2, 2)], None, True)
    bad sp.concat(0, [sparse(3, 4), sparse(3, 2)])
    sp.slice(sparse(4, 5), [1, 2], [2, 9])
    no gradient sp.split(sp_input=sparse(4, 7), num_split=3, axis=1)
    sp.reset_shape(sparse(3, 4), [4, 6]), sp.reset_shape(S([[1, 2]], [1], [5, 5]))
    bad sp.reset_shape(sparse(3, 4), [2, 6])
    sp.fill_empty_rows(S([[3, 1], [0, 2], [0, 1]], x(3), [5, 3]), x()), sp.fill_empty_rows(words("a", "b", "c"), "z")
    sp.merge(words(3, 1, 0), words(0.5, 1.5, 2.5), 5), sp.to_indicator(words(3, 1, 0), 5)
    no gradient tf.deserialize_many_sparse(tf.serialize_many_sparse(sparse(3, 4)), tf.float32)
    sp.eye(3), sp.eye(2, 4, tf.int32)
    sp.mask(tf.IndexedSlices(x(3, 2), tf.constant([4, 1, 7])), [1]).values
    sp.add(sparse(3, 4), sparse(3, 4)), sp.add(sparse(3, 4), x(3, 4)), sp.add(x(3, 4), sparse(3, 4))
    sp.add(sparse(5, 6), sparse(5, 6), threshold=2.0)
    bad sp.add(sparse(3, 4), sparse(3, 5))
    no gradient sp.maximum(sparse(3, 4), sparse(3, 4)), sp.minimum(sparse(3, 4), sparse(3, 4))
    sparse(3, 4) * x(3, 4), sparse(3, 4) * x(4), sparse(3, 4) / p(3, 1)
    no gradient sparse(3, 4) * 2
    [f(sparse(3, 4)) for f in (tf.abs, tf.negative, tf.square, tf.tanh)]
    sp.cross([words("a", "b", "c"), fed([[1, 2], [3, 4], [5, 6]]), words("x", "y", "z")])
    sp.cross_hashed([words("a", "b", "c"), ids(3, 4)], 1000), sp.cross_hashed([ids(3, 4)] * 2, hash_key=5).values % 997
    sp.softmax(sparse(3, 5)), sp.softmax(sparse(2, 3, 4))
    sp.reduce_sum(sparse(3, 4)), sp.reduce_sum(sparse(3, 4), 1), sp.reduce_sum(sparse(2, 3, 4), [0, -1], True)
    no gradient sp.reduce_max(sparse(3, 4)), sp.reduce_max(sparse(6, 2), 1), sp.reduce_max(sparse(3, 4), 0, True)
    no gradient sp.reduce_sum_sparse(sparse(6, 2), 1), sp.reduce_max_sparse(sparse(2, 3, 4), 1, keepdims=True)
    bad sp.reduce_sum(sparse(3, 4), 2)
    sp.segment_sum(x(4, 2), [3, 0, 1], [0, 0, 2]), sp.segment_mean(x(4, 2), [3, 0, 1], [0, 0, 2], num_segments=4)
    sp.segment_sqrt_n(x(4, 2), [3, 0, 1], [0, 0, 2])
    tf.cond(fed(True, "bool"), lambda: sp.eye(2), lambda: sp.eye(3))
    tf.while_loop(lambda i, s: i < 2, lambda i, s: (i + 1, sp.concat(0, [s, s])), (0, ids(2, 2)))[1].values
    tf.edit_distance(ids(5, 7), ids(5, 6)), tf.edit_distance(ids(2, 3, 5), ids(2, 2, 6), False)
    tf.edit_distance(words("a", "b", "c"), words("b", "b", "c"))
    tf.sets.union(fed([[3, 1, 3], [0, 2, 5]]), fed([[1, 9], [2, 2]])), tf.sets.union(ids(2, 3, 4), ids(2, 3, 5))
    tf.sets.intersection(ids(4, 9), ids(4, 8)), tf.sets.set_intersection(fed([[1, 2], [0, 3]], "int64"), ids(2, 9))
    tf.sets.difference(ids(4, 9), ids(4, 5)), tf.sets.difference(ids(4, 3), ids(4, 8), aminusb=False)
    tf.sets.size(ids(4, 9)), tf.sets.union(words("b", "a", "c"), words("a", "d", "c"))
    bad tf.sets.union(fed([[1]]), fed([[1], [2]]))
    bad tf.sets.union(x(2, 2), x(2, 2))
"""
COMPILED = ("tf.sparse_tensor_dense_matmul", "tf.edit_distance(ids")
