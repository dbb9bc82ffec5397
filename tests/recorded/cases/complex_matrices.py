"""Complex input to `linalg`, and the circulant operators."""


def ask(b, operator, at):
    products = [f(at, adjoint) for f in (operator.matmul, operator.solve) for adjoint in (False, True)]
    shapes = operator.shape_tensor(), b.tf.constant(str(operator.shape))
    return products, shapes, operator.to_dense(), operator.diag_part(), operator.trace(), operator.log_abs_determinant()


def numbers(b, dtype="float32"):
    return lambda *shape: b.tf.complex(b.x(*shape, unknown=0, dtype=dtype), b.x(*shape, unknown=0, dtype=dtype))


def hermitian(b, *shape):
    root = numbers(b)(*shape)
    return b.tf.matmul(root, root, adjoint_b=True) + b.tf.eye(shape[-1], dtype="complex64")


def passing(b, checks):
    with b.tf.control_dependencies(checks):
        return b.tf.constant(1)


NAMES = {
    "la": lambda b: b.tf.linalg,
    "z": numbers,
    "wide": lambda b: numbers(b, "float64"),
    "regular": lambda b: lambda *shape: numbers(b)(*shape) + 3 * b.tf.eye(shape[-1], dtype="complex64"),
    "hermitian": lambda b: lambda *shape: hermitian(b, *shape),
    "ask": lambda b: lambda *arguments: ask(b, *arguments),
    "passing": lambda b: lambda *checks: passing(b, checks),
    "Circulant": lambda b: b.tf.linalg.LinearOperatorCirculant,
}

EXPRESSIONS = """
    la.inv(regular(2, 3, 3)), la.solve(wide(3, 3) + np.eye(3) * 3, wide(3, 2))
    [la.solve(regular(2, 3, 3), z(2, 3, 2), adjoint) for adjoint in (False, True)]
    [la.triangular_solve(regular(3, 3), z(3, 2), *flags) for flags in ((True, True), (False, False))]
    la.cholesky(hermitian(2, 3, 3)), la.logdet(hermitian(3, 3))
    la.cholesky_solve(la.cholesky(hermitian(3, 3)), z(3, 2))
    no gradient la.det(z(2, 3, 3)), tuple(la.slogdet(z(2, 3, 3))), tuple(la.lu(regular(3, 3)))
    no gradient tf.reduce_prod(z(2, 3), 1)
    tf.real(la.slogdet(regular(3, 3))[1]), la.svd(z(2, 3, 4), compute_uv=False)
    tf.real(la.eigvalsh(hermitian(2, 3, 3))), abs(la.eigh(hermitian(3, 3))[1])
    no gradient [abs(each) for each in (*la.svd(z(4, 3)), *la.qr(z(4, 3)))]
    no gradient [(u * tf.cast(s, u.dtype)) @ la.adjoint(v) for s, u, v in [la.svd(z(4, 3))]]
    bad la.qr(z(3, 3))[0]
    bad la.svd(z(3, 3))[1]
    no gradient la.inv(regular(3, 3), adjoint=True), la.expm(z(2, 3, 3) * 2), la.sqrtm(regular(3, 3))
    no gradient la.lstsq(z(4, 2), z(4, 2), 0.1), la.lstsq(z(2, 4), z(2, 1)), la.lstsq(z(4, 2), z(4, 2), fast=False)
    no gradient la.tridiagonal_solve(z(3, 4) + [[0], [3], [0]], z(4, 2), conjugate_rhs=True)
    no gradient la.tridiagonal_matmul(z(3, 4), z(4, 2))
    no gradient ask(la.LinearOperatorFullMatrix(regular(3, 3)), z(3, 2))
    no gradient ask(la.LinearOperatorLowerTriangular(regular(3, 3)), z(3, 2))
    no gradient ask(la.LinearOperatorDiag(z(3) + 2), z(3, 2)), la.LinearOperatorFullMatrix(z(2, 3)).H.to_dense()
    ask(Circulant(z(2, 4) + 2), z(2, 4, 3)), Circulant(z(3)).convolution_kernel()
    ask(Circulant(p(3, 2)[0] + 1, tf.float32), x(2, 3, unknown=0))
    no gradient Circulant(z(2, 4)).determinant(), Circulant(z(4) + 2).inverse().to_dense()
    no gradient Circulant(z(4)).matvec(z(2, 4))
    ask(la.LinearOperatorCirculant2D(z(2, 2, 3) + 2), z(6, 2))
    la.LinearOperatorCirculant2D(z(2, 3)).block_shape_tensor()
    no gradient ask(la.LinearOperatorCirculant3D(wide(2, 1, 3) + 2, tf.complex128), wide(6, 2))
    [passing(c.assert_positive_definite(), c.assert_self_adjoint()) for c in [Circulant([3.0, 1])]]
    bad passing(Circulant([1.0, 0]).assert_non_singular())
    bad la.LinearOperatorCirculant2D(z(3))
"""
