"""`linalg` and `random`."""

import numpy as np


def square(b):
    return lambda *shape: b.x(*shape, shape[-1], unknown=0, dtype="float64") + 3 * np.eye(shape[-1])


def uses(operator, x):
    products = operator.matmul(x), operator.matmul(x, True), operator.solve(x), operator.solvevec(x[..., 0], True)
    return operator.to_dense(), products, operator.determinant(), operator.trace(), operator.shape_tensor()


NAMES = {
    "la": lambda b: b.tf.linalg,
    "m": lambda b: lambda *shape: b.x(*shape, unknown=0, dtype="float64"),
    "square": square,
    "positive": lambda b: lambda *shape: (lambda a: b.tf.matmul(a, a, True))(square(b)(*shape)),
    # Vectors are fixed only up to their signs.
    "unsigned": lambda b: lambda factors: [each * each for each in factors],
    "uses": lambda b: uses,
    "full": lambda b: lambda *shape: b.tf.linalg.LinearOperatorFullMatrix(square(b)(*shape), is_square=True),
}

EXPRESSIONS = """
    la.cholesky(square(2, 3)), tf.cholesky(x(1, 2, 2) + 2 * np.eye(2)), tf.cholesky_solve(square(3), m(3, 2))
    bad la.cholesky(-positive(3))
    bad la.cholesky(m(2, 3))
    la.inv(square(2, 3)), la.det(square(2, 3)), la.logdet(positive(2, 3)), la.inv(m(0, 0)), la.det(m(0, 2, 2))
    no gradient tf.matrix_inverse(square(3), adjoint=True), la.slogdet(m(4, 3, 3)), la.det(tf.zeros([2, 2]))
    bad la.inv(tf.zeros([2, 2]) * x())
    la.solve(square(2, 3), m(2, 3, 4)), tf.matrix_solve(square(3), m(3, 1), adjoint=True)
    bad la.solve(square(3), m(2, 1))
    bad la.solve(x(2, 2, 2), x(3, 2, 1))
    [la.triangular_solve(square(2, 3), m(2, 3, 2), lower, flip) for lower in (True, False) for flip in (True, False)]
    [la.triangular_solve(square(70) + 9 * np.eye(70), m(70, 2), lower) for lower in (True, False)]
    bad la.triangular_solve(tf.zeros([2, 2]), x(2, 1))
    unsigned(la.qr(m(2, 4, 3))), unsigned(tf.qr(m(3, 3), True))
    no gradient unsigned(la.qr(m(2, 4))), la.lu(m(2, 4, 4)), la.matrix_rank(m(4, 2) @ m(2, 5))
    unsigned(la.eigh(m(2, 3, 3))), tf.self_adjoint_eigvals(m(4, 4))
    unsigned(la.svd(m(2, 4, 2))), unsigned(la.svd(m(2, 5))), tf.svd(m(2, 3, 4), compute_uv=False)
    unsigned(la.svd(m(3, 2), True)), unsigned(la.svd(m(2, 3, 4), True))
    la.lstsq(m(2, 5, 3), m(2, 5, 2)), la.lstsq(m(2, 4), m(2, 1), 0.5), tf.matrix_solve_ls(x(5, 2), x(5, 1), 0.1)
    no gradient la.lstsq(m(5, 2) @ m(2, 3), m(5, 2), fast=False)
    la.pinv(m(2, 4, 2)), la.pinv(m(3, 4), 0.5), la.adjoint(m(2, 3, 4))
    la.expm(m(2, 3, 3) * [[[0.1]], [[3.0]]]), la.sqrtm(square(2, 3))
    la.tridiagonal_solve(m(2, 3, 4) + [[0], [3], [0]], m(2, 4, 2)), la.tridiagonal_solve(square(4), m(4), "matrix")
    la.tridiagonal_solve((m(3), m(4) + 3, m(3)), m(2, 4), "sequence", transpose_rhs=True)
    no gradient la.tridiagonal_matmul(m(2, 3, 4), m(2, 4, 2)), la.tridiagonal_matmul(m(4, 4), m(4, 2), "matrix")
    uses(la.LinearOperatorLowerTriangular(square(3)), m(2, 3, 2))
    la.LinearOperatorLowerTriangular(x(2, 3, 4)).to_dense()
    uses(la.LinearOperatorFullMatrix(square(2, 3)), m(3, 2)), uses(la.LinearOperatorDiag(m(2, 3) + 2), m(3, 2))
    uses(la.LinearOperatorIdentity(3, [2], tf.float64), m(3, 2))
    uses(la.LinearOperatorScaledIdentity(2, m(3) + 2), m(2, 1))
    [uses(kind([full(2, 2), full(2)]), m(2, 4, 1)) for kind in (la.LinearOperatorKronecker, la.LinearOperatorBlockDiag)]
    uses(la.LinearOperatorComposition([full(2), full(2)]), m(2, 1)), la.LinearOperatorZeros(2, None, [3]).to_dense()
    la.LinearOperatorAdjoint(full(2)).to_dense(), la.LinearOperatorInversion(full(2)).to_dense()
    la.LinearOperatorLowRankUpdate(full(3), m(3, 2), m(2), m(3, 2)).to_dense()
    la.LinearOperatorHouseholder(m(2, 3)).to_dense(), la.LinearOperatorToeplitz(m(3), m(3)).to_dense()
    tf.random.stateless_uniform([5], [1, 2], x(), 3), tf.random.stateless_uniform([5], fed([-1, 7]), 2, 90, tf.int64)
    tf.random.stateless_normal([2, 3], [3, 4], x(3), 2), tf.random.stateless_truncated_normal([50], [5, 6])
    tf.random.stateless_categorical(x(1, 6), 9, [1, 2]), tf.random.stateless_multinomial(x(2, 6), 4, [1, 2], tf.int32)
    bad tf.random.stateless_normal([2], fed([1, 2, 3]))
    no gradient tf.random.gamma([4, 2], p(3), p(2, 1)) > 0, tf.random_poisson(p(2, 3), [4], tf.int32) >= 0
    [la.normalize(m(3, 4), *each) for each in ([], [1, 0], [np.inf, -1])]
"""
COMPILED = ("la.solve",)
