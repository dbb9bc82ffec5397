"""Bijectors, and the distributions that they transform."""


def both_ways(b, bijector, point, rank=None):
    """All four methods. The inverse gets a copy of the result, so that it cannot look up the source."""
    rank = bijector.forward_min_event_ndims if rank is None else rank
    y = b.tf.identity(bijector.forward(point))
    other_rank = rank + y.shape.ndims - point.shape.ndims
    log_dets = bijector.forward_log_det_jacobian(point, rank), bijector.inverse_log_det_jacobian(y, other_rank)
    return y, bijector.inverse(y), log_dets


def shapes(b, bijector, shape):
    after = bijector.forward_event_shape(b.tf.TensorShape(shape))
    known = [b.tf.constant(each.as_list()) for each in (after, bijector.inverse_event_shape(after))]
    return (
        known,
        bijector.forward_event_shape_tensor(b.fed(shape, unknown=0)),
        bijector.inverse_event_shape_tensor(b.fed(after.as_list(), unknown=0)),
    )


def conditioned(b, c):
    class Scaled(c.bijectors.ConditionalBijector):
        def __init__(self):
            super().__init__(forward_min_event_ndims=0)

        def _forward(self, x, by):
            return x * by

        def _inverse(self, y, by):
            return y / by

        def _inverse_log_det_jacobian(self, y, by):
            return -b.tf.log(by)

    made = c.ConditionalTransformedDistribution(c.Normal(b.x(), 1.0), Scaled())
    given, at = {"bijector_kwargs": {"by": b.x() + 2}}, b.x(3)
    return made.sample(3, 1, **given), [
        f(at, **given) for f in (made.log_prob, made.prob, made.cdf, made.survival_function)
    ]


NAMES = {
    "c": lambda b: b.contrib.distributions,
    "bi": lambda b: b.contrib.distributions.bijectors,
    "T": lambda b: b.contrib.distributions.TransformedDistribution,
    "ways": lambda b: lambda *arguments: both_ways(b, *arguments),
    "shapes": lambda b: lambda *arguments: shapes(b, *arguments),
    "conditioned": lambda b: lambda: conditioned(b, b.contrib.distributions),
    "tril": lambda b: lambda *shape: b.tf.matrix_band_part(b.x(*shape, unknown=0) + 2 * b.tf.eye(shape[-1]), -1, 0),
    "normal": lambda b: b.tf.distributions.Normal(0.0, 1.0),
}

EXPRESSIONS = """
    [ways(f, p(2, 3), 1) for f in (bi.PowerTransform(0.5), bi.Square(), bi.Softsign(), bi.Exp(), bi.Softplus(-2.0))]
    ways(bi.Gumbel(x(3), p(3) + 1), x(2, 3)), ways(bi.Kumaraswamy(p(3) + 1, p(3) + 1), p(2, 3), 2)
    ways(bi.SinhArcsinh(x(3), p(3) + 0.5), x(2, 3) * 3), ways(bi.SinhArcsinh(), x(3))
    bi.AbsoluteValue().forward(x(3)), bi.AbsoluteValue().inverse(p(3))
    bi.AbsoluteValue().inverse_log_det_jacobian(p(3), 0)
    bad bi.AbsoluteValue().forward_log_det_jacobian(x(3), 0)
    bad bi.PowerTransform(-1.0)
    bad bi.Square(True).forward(-p(3))
    bad bi.Ordered().forward_log_det_jacobian(x(3), 0)
    ways(bi.Affine(x(1, 3)), x(2, 3)), ways(bi.Affine(None, x() + 2), x(2, 3))
    ways(bi.Affine(x(1, 3), 2.0, p(2, 3)), x(2, 3))
    ways(bi.Affine(x(1, 3), 0.5, p(1, 3), tril(2, 3, 3)), x(4, 2, 3), 2)
    ways(bi.Affine(scale_tril=tril(3, 3)), x(4, 3))
    ways(bi.Affine(None, None, p(3) + 1, None, x(3, 2), p(2)), x(4, 3))
    ways(bi.Affine(tf.ones(3), 2.0, scale_perturb_factor=x(3, 2, unknown=0)), x(4, 3))
    ways(bi.AffineLinearOperator(x(1, 3), tf.linalg.LinearOperatorLowerTriangular(tril(3, 3))), x(2, 3))
    bad bi.AffineLinearOperator(scale=x(3, 3))
    bad bi.Affine(scale_diag=p(3) * 0, validate_args=True).forward(x(1, 3))
    ways(bi.Permute([2, 0, 1]), x(2, 3)), ways(bi.Permute(fed([1, 2, 0]), True), x(2, 3), 2)
    bad bi.Permute([0, 0, 1])
    ways(bi.Reshape([3, 2], [6]), x(2, 6), 1), ways(bi.Reshape([-1, 2]), x(2, 6), 1)
    shapes(bi.Reshape([3, 2], [6]), [6])
    ways(bi.Ordered(), tf.cumsum(p(2, 3), 1)), ways(bi.SoftmaxCentered(), x(2, 3)), shapes(bi.SoftmaxCentered(), [3])
    ways(bi.CholeskyOuterProduct(), tril(2, 3, 3)), ways(bi.MatrixInverseTriL(), tril(2, 3, 3))
    ways(bi.FillTriangular(), x(2, 6)), ways(bi.FillTriangular(True), x(2, 10), 2), shapes(bi.FillTriangular(), [2, 6])
    ways(bi.TransformDiagonal(bi.Exp()), x(2, 3, 3)), ways(bi.ScaleTriL(), x(2, 6))
    ways(bi.ScaleTriL(bi.Exp(), None), x(1, 3))
    ways(bi.Invert(bi.ScaleTriL()), tril(2, 3, 3)), shapes(bi.Chain([bi.FillTriangular(), bi.SoftmaxCentered()]), [5])
    ways(bi.Chain([bi.Exp(), bi.Affine(scale_diag=p(3)), bi.Softplus()]), x(2, 3), 2), ways(bi.Chain(), x(3))
    ways(bi.Inline(tf.exp, tf.log, lambda y: -tf.log(y), lambda x: x, forward_min_event_ndims=0), x(2, 3), 1)
    bi.Exp().forward_log_det_jacobian(x(2, 3), tf.constant(1)), conditioned()
    tf.constant([f.name for f in (bi.Chain([bi.AffineScalar(), bi.Invert(bi.Exp())]), bi.Permute([0]), bi.Chain())])
    T(normal, bi.Affine(x(1, 3)), event_shape=[3]).sample(4, seed=1)
    T(normal, bi.SoftmaxCentered(), event_shape=[2]).sample(2, seed=1)
    T(c.Normal(x(2), 1.0), bi.Exp(), event_shape=[3]).sample([2, 2], seed=1)
    T(normal, bi.SoftmaxCentered(), event_shape=[2]).log_prob(tf.nn.softmax(x(4, 3)))
    T(normal, bi.Reshape([2, 2], [4]), event_shape=[4]).log_prob(x(3, 2, 2))
    T(normal, bi.Affine(scale_tril=tril(3, 3)), [2], [3]).entropy()
    T(c.Normal(x(3), 1.0), bi.AbsoluteValue()).prob(p(3))
    [getattr(T(normal, bi.Exp()), f)(p(3)) for f in ("log_cdf", "log_survival_function", "quantile")]
    bad T(normal, bi.Exp()).entropy()
"""
