"""Ops that make, move and pick elements."""

# ruff: noqa: E501

NAMES = {
    "la": lambda b: b.tf.linalg,
    "known": lambda b: lambda *shape: b.x(*shape, unknown=0),
}

EXPRESSIONS = """
    tf.zeros([2, 0]), tf.ones(fed([2, 3]), tf.int8), tf.zeros([], tf.bool), tf.zeros([2], tf.string), tf.fill(fed([2, 2]), x())
    tf.zeros_like(x(2, 3)), tf.ones_like(x(2, 3), tf.int64), tf.ones_like(known(2), optimize=False), tf.zeros_like(["a"])
    tf.constant([1, 2], shape=[2, 3]), tf.constant(1.5, tf.float64, [2]), tf.constant(2**40), tf.convert_to_tensor([x(2), [1, 2]])
    bad tf.fill(fed([-1]), 0)
    tf.eye(2), tf.eye(2, 3, [2], tf.int32), tf.eye(fed(3), fed(2), fed([1, 2])), tf.eye(2, dtype=tf.bool)
    tf.range(4), tf.range(fed(7), -3, -4), tf.range(0.5, 2, 0.3), tf.range(2, 2), tf.range(3, dtype=tf.float64), tf.range(0, 0.3, 0.1)
    bad tf.range(fed(3), 0)
    bad tf.range(0, 3, fed(0))
    no gradient tf.linspace(x(), 2.0, 5), tf.lin_space(1.0, -1.0, fed(2)), tf.linspace(3.0, 9.0, 1)
    tf.meshgrid(x(2), x(3), x(4)), tf.meshgrid(fed([1, 2]), fed([3, 4, 5]), indexing="ij")
    no gradient tf.one_hot(fed([[0, -1], [3, 2]]), 3), tf.one_hot(fed([1, 0]), fed(3), x(), -2.0, 0), tf.one_hot(1, 2, True, False)
    tf.sequence_mask(fed([1, 0, 3])), tf.sequence_mask(fed([[5], [-1]]), 3, tf.float32), tf.sequence_mask(fed([]))
    tf.shape(x(2, 3), out_type=tf.int64), tf.shape_n([x(2), x()]), tf.size(x(2, 0)), tf.size(x()), tf.rank(x(2, 3))
    tf.broadcast_dynamic_shape(fed([2, 1, 0]), fed([3, 1])), tf.broadcast_to(x(3, 1), fed([2, 3, 4])), tf.broadcast_to(x(), [2])
    bad tf.broadcast_to(x(2), [3])
    tf.identity(x(2)), tf.identity_n([x(2), fed([1])]), tf.stop_gradient(x(2)) * x(2), tf.ensure_shape(x(2, 3), [2, None])
    tf.placeholder_with_default(x(2), [None]), tf.tuple([x(2), x(3)])
    bad tf.ensure_shape(x(2), [3])
    tf.reshape(x(2, 6), [-1, 2, 2]), tf.reshape(x(1), []), tf.reshape(x(2, 3), fed([3, -1])), tf.reshape(x(0, 3), [-1, 3])
    bad tf.reshape(x(2, 3), [4, -1])
    tf.expand_dims(x(2, 3), -1), tf.expand_dims(x(2), dim=0), tf.squeeze(known(1, 2, 1)), tf.squeeze(x(1, 2, 1), [-1]), tf.squeeze(x(1, 2))
    bad tf.squeeze(x(2, 1), [0])
    tf.transpose(x(2, 3, 4)), tf.transpose(x(2, 3, 4), [1, 2, 0]), tf.transpose(x(2, 3), fed([1, 0])), tf.matrix_transpose(x(2, 3, 4))
    tf.concat([x(2, 1), x(2, 0), x(2, 3)], -1), tf.concat([x(1, 2), x(2, 2)], fed(0)), tf.concat([fed([1]), [2, 3]], 0)
    bad tf.concat([x(2, 1), x(3, 1)], 1)
    tf.stack([x(2, 3), x(2, 3)], -2), tf.stack([x(), 1.0]), tf.unstack(x(2, 3), axis=-1), tf.unstack(x(2, 3), 2)
    no gradient tf.parallel_stack([known(2), known(2)])
    tf.split(x(2, 6), 3, 1), tf.split(x(5, 2), [1, -1, 0]), tf.split(x(2, 5), fed([2, 3]), -1, 2)
    bad tf.split(x(5), 2)
    tf.slice(x(4, 5), [1, 2], [2, -1]), tf.slice(x(4, 5), fed([4, 0]), fed([0, 2]))
    bad tf.slice(x(4), [3], [2])
    x(4, 5)[1:, ::-2], x(4, 5)[-1], x(2, 3, 4)[..., None, 1], x(4)[9:-9:-1], x(4)[3:1], x(4, 5)[fed(-2), fed(1):fed(9)]
    tf.strided_slice(x(4, 5), [3, 0], [0, 5], [-2, 3]), tf.strided_slice(x(4, 5), [1, 0, 2], [2, 0, 0], None, 0, 4, 0, 2, 1)
    bad x(4)[4]
    tf.tile(x(2, 3), [2, 1]), tf.tile(x(2, 1), fed([1, 3])), tf.tile(x(2), [0]), tf.tile(["a"], [2])
    tf.repeat(x(2, 3), 2), tf.repeat(x(2, 3), [2, 0, 1], 1), tf.repeat(x(2, 2), fed([1, 2]), 0), tf.repeat(x(), 3)
    tf.reverse(x(2, 3, 2), [0, -1]), tf.reverse_v2(x(2, 3), fed([1])), tf.roll(x(3, 4), [-1, 6, 1], [0, 1, 1]), tf.roll(x(5), fed(2), -1)
    tf.reverse_sequence(x(3, 4, 2), [2, 0, 4], 1), tf.reverse_sequence(x(4, 2), fed([3, 1], "int64"), seq_dim=0, batch_dim=1)
    bad tf.reverse_sequence(x(1, 2), fed([3]), 1)
    [tf.pad(x(3, 4), [[2, 0], [1, 3]], mode) for mode in ("CONSTANT", "reflect", "SYMMETRIC")]
    tf.pad(x(2), fed([[1, 2]]), constant_values=x()), tf.pad(fed([1]), [[0, 1]], constant_values=-7)
    bad tf.pad(x(2), [[2, 0]], "REFLECT")
    bad tf.pad(x(2), fed([[-1, 0]]))
    tf.gather(x(4, 2), [[3, 0], [3, 1]]), tf.gather(x(2, 4), 2, axis=-1), tf.gather(x(2, 3, 2), fed([2, 2]), axis=1), tf.gather(x(2), fed([]))
    tf.gather(known(2, 3, 2), [[2, 2], [0, 1]], axis=1, batch_dims=1), tf.batch_gather(x(2, 3, 2), fed([[2, 2], [0, 1]]))
    no gradient tf.gather(x(2, 3, 4), fed([[3, 0], [1, 1]]), axis=2, batch_dims=1)
    bad tf.gather(x(3), fed([-1]))
    tf.gather_nd(x(3, 4, 2), [[2, 1], [2, 1], [0, 3]]), tf.gather_nd(x(3, 2), [[[1]], [[0]]])
    no gradient tf.gather_nd(x(3, 2), [2, 1])
    tf.gather_nd(x(2, 3, 2), fed([[[1], [2]], [[0], [0]]]), batch_dims=1)
    bad tf.gather_nd(x(3, 2), fed([[1, 2]]))
    tf.boolean_mask(x(3, 2), fed([1, 0, 1], "bool")), tf.boolean_mask(x(2, 3, 2), x(2, 3) > 0), tf.boolean_mask(x(2, 3), [False, True, True], axis=1)
    tf.where(x(3, 2) > 0, x(3, 2), x(3, 2)), tf.where(x(3) > 0, x(3, 2), x(3, 2)), tf.where(x(3, 4) > 0), tf.where(fed([0, -2, 3]))
    tf.where_v2(x(3) > 0, x(2, 3), x(2, 1)), tf.where_v2(x(2, 1) > 0, x(), 0.0), tf.where_v2(x(2, 3) > 0)
    bad tf.where(x(2, 3) > 0, x(2, 3), x(2, 1))
    tf.scatter_nd([[3], [0], [3]], x(3, 2), [5, 2]), tf.scatter_nd(fed([[[1, 0], [0, 1]]]), x(1, 2), fed([2, 2]))
    bad tf.scatter_nd(fed([[2]]), x(1), [2])
    [f(x(4, 2), [[3], [0], [3]], x(3, 2)) for f in (tf.tensor_scatter_add, tf.tensor_scatter_sub, tf.tensor_scatter_update)]
    tf.dynamic_partition(x(4, 2), fed([2, 0, 2, 2]), 3), tf.dynamic_partition(x(2, 2), [[1, 0], [0, 1]], 2)
    tf.dynamic_stitch([[0, 2], [[1], [2]], 3], [x(2, 2), x(2, 1, 2), x(2)])
    no gradient tf.dynamic_stitch([fed([1, 0]), [2]], [x(2), x(1)])
    bad tf.dynamic_partition(x(2), fed([0, 2]), 2)
    tf.diag(x(3)), tf.diag(x(2, 2)), tf.diag_part(known(2, 3, 2, 3)), tf.matrix_diag(x(2, 3)), tf.matrix_diag_part(x(2, 3, 4))
    tf.matrix_set_diag(x(2, 3, 4), x(2, 3)), [tf.matrix_band_part(x(2, 3, 4), *band) for band in ((0, -1), (1, 0), (-1, 2))]
    [f(x(2, 4, 2, 8), 2) for f in (tf.space_to_depth, tf.depth_to_space)]
    tf.space_to_batch(x(2, 3, 4, 1), [[1, 0], [0, 2]], 2), tf.batch_to_space(x(8, 2, 2, 1), [[0, 1], [1, 1]], 2)
    tf.space_to_batch_nd(x(2, 5, 2), [3], [[0, 1]]), tf.batch_to_space_nd(x(6, 2, 1, 2), [2, 3], fed([[1, 0], [0, 1]]))
    tf.required_space_to_batch_paddings(fed([5, 6], unknown=0), [3, 2]), tf.required_space_to_batch_paddings([5], [4], [[1, 1]])
"""
