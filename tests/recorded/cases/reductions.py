"""Reductions, scans, segments, sorting, counting and products."""

# ruff: noqa: E501

NAMES = {
    "m": lambda b: b.tf.math,
    "la": lambda b: b.tf.linalg,
    "known": lambda b: lambda *shape: b.x(*shape, unknown=0),
    "ties": lambda b: lambda dtype="float32": b.fed([[2, -1, 2, 0], [0, -1, 0, -1], [2, 3, 1, 3]], dtype),
    "ways": lambda b: [(exclusive, reverse) for exclusive in (False, True) for reverse in (False, True)],
    "basic": lambda b: (b.tf.reduce_sum, b.tf.reduce_mean, b.tf.reduce_prod, b.tf.reduce_max, b.tf.reduce_min),
}

EXPRESSIONS = """
    [f(x(2, 3, 2), [0, -1]) for f in basic], [f(x(2, 3), reduction_indices=1, keep_dims=True) for f in basic]
    [f(x(2, 3), []) for f in basic], [f(x(2, 3), fed([-1])) for f in basic], [f(x()) for f in basic]
    in full [f(ties(), 1) for f in basic], [f(ties()) for f in basic]
    in full [f(ties(t), 1) for f in basic for t in ("int32", "int64")], tf.reduce_mean(fed([100, 51], "uint8"))
    in full no gradient [f(x(2, 0), 1) for f in basic], [f(fed([])) for f in basic if f is not tf.reduce_mean]
    in full no gradient [f(given([[inf, 1], [-inf, inf], [-inf, 0]]), 1) for f in basic]
    bad tf.reduce_sum(x(2, 3), 2)
    bad tf.reduce_sum(x(2, 3), fed([-3]))
    [f(ties() > 0, *each) for f in (tf.reduce_all, tf.reduce_any) for each in ([], [0], [-1, True])]
    tf.reduce_all(x(0) > 0), tf.reduce_any(x(0) > 0), tf.count_nonzero(["", "a", " "]), m.zero_fraction(ties())
    tf.count_nonzero(ties()), tf.count_nonzero(ties("int32"), 1, True, tf.float32), tf.count_nonzero(given([nan, -0.0]))
    [f(x(2, 3, 2), *each) for f in (m.reduce_std, m.reduce_variance, tf.reduce_logsumexp) for each in ([], [1, True])]
    in full tf.reduce_logsumexp(given([[-inf, -inf], [-inf, 0], [90, 90], [-200, -201], [inf, 0]]), 1)
    no gradient m.reduce_euclidean_norm(x(2, 3), 1, True), m.reduce_euclidean_norm(ties("int32"), 0)
    [tf.norm(x(3, 4), order, axis) / 10 for order in ("euclidean", 1, 3, 0.5, inf) for axis in (None, -1)]
    [tf.norm(known(2, 3, 4), order, (2, 1), True) for order in ("fro", 1, 2, inf)], tf.norm(x(3, 2, 4), 2, [0, -1])
    in full tf.norm(given([[0, 0], [3, -4]]), axis=1), tf.norm(ties(), inf, 1), m.l2_normalize(given([[0, 0], [3, 4]]), 1, 0.01)
    m.l2_normalize(x(2, 3)), m.l2_normalize(x(2, 3, 2), [0, 2]), m.softmax(x(2, 3), 0), m.log_softmax(x(2, 3))
    [f(ties(t), axis) for f in (tf.argmax, tf.argmin) for t in ("float32", "int32") for axis in (None, -1)]
    tf.arg_max(ties(), 1, tf.int32), tf.arg_min(ties(), fed(0)), tf.argmax(given([-inf, -inf])), tf.argmin(x(0, 2), 1)
    bad tf.argmax(x(0, 2))
    [tf.cumsum(x(2, 3), -1, *way) for way in ways], [tf.cumprod(x(3, 2), 0, *way) for way in ways]
    [m.cumulative_logsumexp(x(2, 3) * 9, 1, False, reverse) for reverse in (False, True)]
    in full no gradient [m.cumulative_logsumexp(given([-inf, 100, 100, -5]), 0, *way) for way in ways]
    in full tf.cumprod(given([2, 0, 3])), tf.cumprod(ties("int32"), 1, True), tf.cumsum(ties("int64"), fed(1))
    in full no gradient tf.cumsum(given([1, inf, 2]), exclusive=True), tf.cumsum(given([1, 1e10, 2]), 0, True)
    [f(x(5, 2), fed([1, 1, 3, 3, 3])) for f in (tf.segment_sum, tf.segment_mean, tf.segment_max, tf.segment_min)]
    in full [f(ties(), [0, 0, 0]) for f in (tf.segment_max, tf.segment_min)], tf.segment_mean(ties("int32"), [0, 0, 2])
    no gradient tf.segment_prod(x(4, 2), [0, 0, 2, 2]), tf.segment_sum(x(0, 2), fed([]))
    bad tf.segment_sum(x(3), fed([1, 0, 1]))
    [f(x(4, 2), [2, 0, 2, 2], 4) for f in (tf.unsorted_segment_sum, tf.unsorted_segment_mean, tf.unsorted_segment_sqrt_n)]
    in full [f(ties(), [1, 0, 1], 2) for f in (tf.unsorted_segment_max, tf.unsorted_segment_min, tf.unsorted_segment_prod)]
    [f(x(2, 2, 3), fed([[1, -1], [0, 1]]), fed(2)) for f in (tf.unsorted_segment_sum, tf.unsorted_segment_max)]
    in full no gradient [f(ties(t), [2, -1, 2], 3)[1:] for f in (tf.unsorted_segment_max, tf.unsorted_segment_min, tf.unsorted_segment_prod) for t in ("float32", "int32")]
    bad tf.unsorted_segment_sum(x(2), fed([0, 2]), 2)
    in full m.top_k(ties(), 3), m.top_k(ties("int32")), m.top_k(x(2, 2, 3), fed(2)), m.top_k(x(3), 0)[1]
    bad m.top_k(x(2), 3)
    [m.in_top_k(ties(), [2, 1, 0], k) for k in (1, 2, 3)], m.in_top_k(given([[nan, 1], [1, inf], [1, 0]]), [0, 0, 5], 2)
    in full tf.sort(ties()), tf.sort(ties("int32"), 0, "DESCENDING"), tf.argsort(ties(), 0), tf.argsort(ties(), -1, "DESCENDING", True)
    no gradient [tf.searchsorted(given([[1, 2, 2, 5]]), given([[0, 2, 3, 5, 9]]), side) for side in ("left", "right")]
    tf.searchsorted(fed([1, 1, 4]), fed([4, 1]), out_type=tf.int64), tf.invert_permutation(fed([2, 0, 3, 1]))
    bad tf.invert_permutation(fed([0, 0]))
    no gradient tf.unique(fed([4, -1, 4, 0, -1])), tf.unique_with_counts(given([2, 0, -0.0, 2, 1]), tf.int64), tf.unique(["b", "a", "b"])
    tf.setdiff1d(fed([5, 1, 5, 2, -3]), fed([2, 9])), tf.setdiff1d(fed([1]), fed([1]), tf.int64)
    no gradient tf.bincount(fed([1, 1, 4])), tf.bincount(fed([[1, 1], [4, 0]]), x(2, 2)), tf.bincount(fed([]))
    tf.bincount(fed([1, 4]), minlength=7, dtype=tf.float32), tf.bincount(fed([1, 4, 2]), maxlength=3)
    bad tf.bincount(fed([-1, 2]))
    no gradient tf.confusion_matrix(fed([1, 2, 1]), fed([0, 2, 0])), tf.confusion_matrix([1, 1], [0, 0], 3, tf.float32, weights=x(2))
    bad tf.confusion_matrix(fed([3]), fed([0]), 3)
    [tf.matmul(x(3, 3), x(3, 3), a, b) for a in (False, True) for b in (False, True)], tf.matmul(ties("int32"), ties("int32"), True)
    tf.matmul(x(2, 1, 2, 3), x(4, 3, 2)), tf.matmul(x(2, 3, 2), x(4, 3), True, True), tf.matmul(x(2, 0), x(0, 3))
    tf.matmul(x(2, 3), x(3, 2), a_is_sparse=True), la.matvec(x(2, 3, 4), x(4)), la.matvec(x(3, 4), x(3), True)
    bad tf.matmul(x(2, 3), x(2, 3))
    tf.tensordot(x(2, 3, 4), x(3, 4, 2), 2), tf.tensordot(x(2, 3), x(2), 0), tf.tensordot(x(2, 3, 4), x(4, 2), [[-1, 0], [0, 1]])
    tf.einsum("ij,jk", x(2, 3), x(3, 4)), tf.einsum("bij,bkj->kbi", x(2, 3, 4), x(2, 5, 4)), tf.einsum("ij->j", x(2, 3))
    tf.einsum("i,j,j->ij", x(2), x(3), x(3)), tf.einsum("...j,jk->...k", x(2, 3, 4), x(4, 2)), tf.einsum("ii", known(3, 3))
    tf.cross(x(2, 3), x(2, 3)), tf.cross(fed([1, -2, 3]), fed([4, 5, -6])), tf.trace(x(2, 3, 4)), tf.trace(ties("int32"))
"""
