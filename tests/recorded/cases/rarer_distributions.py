"""The distributions and functions that only `contrib.distributions` has."""

import runpy
from pathlib import Path

import numpy as np


def moving(b):
    tf, c = b.tf, b.contrib.distributions
    value = b.x(3, unknown=0)
    variables = [tf.Variable([1.0, 2, 3]) for _ in range(3)]
    updates = [c.assign_moving_mean_variance(*variables[:2], value, 0.9), c.moving_mean_variance(value, 0.8)]
    updates.append(c.assign_log_moving_mean_exp(variables[2], value, 0.7))
    with b.session() as session:
        for _ in range(2):
            session.run(updates, b.feeds)
        return [tf.constant(each) for each in session.run(tf.global_variables())], tf.constant(
            [v.name for v in tf.global_variables()]
        )


def diffeomixture(b, **options):
    operators = (
        b.tf.linalg.LinearOperatorScaledIdentity(3, 1.5),
        b.tf.linalg.LinearOperatorDiag(b.x(2, 3, unknown=0) + 2),
    )
    c, mix_loc = b.contrib.distributions, b.x(2, 1, unknown=0)
    return c.VectorDiffeomixture(mix_loc, [0.7], c.Normal(0.0, 1.0), [None, b.x(3, unknown=0)], operators, 3, **options)


NAMES = {
    **runpy.run_path(str(Path(__file__).with_name("distributions.py")))["NAMES"],
    "moving": lambda b: lambda: moving(b),
    "blend": lambda b: lambda **options: diffeomixture(b, **options),
    "spd": lambda b: (
        lambda *shape: (lambda m: b.tf.matmul(m, m, adjoint_b=True) + np.eye(shape[-1]))(b.x(*shape, unknown=0))
    ),
    "chained": lambda b: (
        lambda x=None: b.contrib.distributions.Independent(
            b.tf.distributions.Normal(b.tf.zeros(3) if x is None else b.tf.cumsum(x, -1, True), 1.0), 1
        )
    ),
}

EXPRESSIONS = """
    ask(c.HalfNormal(p(3) + 1), most, tails + " quantile", p(2, 3)), c.HalfNormal(p(3)).sample(2, seed=1)
    c.HalfNormal(1.0).prob(-p(2))
    ask(c.InverseGamma(p(3) + 3, p(2, 3) + 1), most, "log_prob cdf", p(3) + 0.3)
    c.InverseGamma(p(3) + 3, 2.0).sample(2, seed=1)
    bad c.InverseGamma(p(3), 1.0, allow_nan_stats=False).mean()
    ask(c.Geometric(x(3)), most, "log_prob cdf", [[0.0], [1.5], [4]]), c.Geometric(probs=p(3)).cdf(-2.0)
    no gradient c.Geometric(probs=p(3)).sample(9, seed=1), c.NegativeBinomial(p(3) * 9, x(3)).sample(9, seed=1)
    ask(c.NegativeBinomial(p(3) * 9, x(3)), moments + " mode", "log_prob", [[0.0], [4]])
    no gradient c.NegativeBinomial(p(3) * 9, x(3)).cdf([0.0, 2, 7]), c.Binomial(5.0, x(3)).cdf([0.0, 2, 5])
    ask(c.Kumaraswamy(p(3) + 1, p(2, 3) + 1), most, "log_prob cdf", p(3))
    c.Kumaraswamy(p(3) + 1, 2.0).sample(2, seed=1)
    ask(c.LaplaceWithSoftplusScale(x(3), x(3)), most), ask(c.BetaWithSoftplusConcentration(x(3), x(3)), moments)
    ask(c.ExponentialWithSoftplusRate(x(3)), moments), ask(c.GammaWithSoftplusConcentrationRate(x(3), x(3)), moments)
    ask(c.InverseGammaWithSoftplusConcentrationRate(x(3) + 5, x(3)), moments)
    ask(c.Chi2WithAbsDf(p(3) * 4 - 7), moments)
    ask(c.StudentTWithAbsDfSoftplusScale(p(3) * 4 - 9, x(3), x(3)), most, "log_prob", x(3))
    ask(c.Deterministic(x(3), 0.3, 0.5), "mean variance mode", "prob cdf", x(4, 3)), c.Deterministic([1, 2]).sample(3)
    ask(c.VectorDeterministic(x(2, 2), 0.9), "mean variance mode", "prob", x(4, 1, 2))
    c.VectorDeterministic(x(2, 3)).sample(2)
    ask(c.SinhArcsinh(x(3), p(3) + 1, x(2, 3), p(3) + 1), "", "log_prob cdf", x(3))
    c.SinhArcsinh(x(3), 2.0, 0.5).sample(2, seed=1)
    ask(c.VectorSinhArcsinhDiag(x(2, 3), p(1, 3), 0.5, 0.3, 1.2, d.Laplace(0.0, 1.0)), "", "log_prob", x(4, 1, 3))
    c.VectorSinhArcsinhDiag(x(2, 3), tailweight=1.5).sample(2, seed=1), c.VectorLaplaceDiag(x(2, 3)).sample(2, seed=1)
    ask(c.VectorExponentialDiag(x(2, 3), p(2, 3) + 1), most + " covariance", "log_prob", p(4, 1, 3) + 1)
    ask(c.VectorLaplaceDiag(x(2, 3), p(1, 3), 0.5), most + " covariance", "log_prob", x(4, 1, 3))
    ask(c.MultivariateNormalDiagPlusLowRank(x(2, 3), p(3) + 1, None, x(3, 2), p(2)), most, "log_prob", x(2, 3))
    kl(c.MultivariateNormalDiagPlusLowRank(x(1, 3), None, 2.0, x(3, 1, unknown=0)), Diag(x(2, 3), p(2, 3) + 1))
    c.MixtureSameFamily(d.Categorical(x(2, 3)), Diag(x(2, 3, 4), p(2, 3, 4) + 1)).covariance()
    ask(c.WishartFull(6.0, spd(2, 3, 3)), most + " mean_log_det log_normalization scale", "log_prob", spd(4, 2, 3, 3))
    ask(c.WishartCholesky(x() + 6, tril(3, 3), True), "mean mode variance", "log_prob", tf.cholesky(spd(3, 3)))
    c.WishartCholesky(x() + 5, tril(2, 3, 3)).sample(2, seed=1) / 20
    bad c.WishartFull(2.0, spd(3, 3))
    ask(c.QuantizedDistribution(c.Logistic(x(2, 1), 2.0), -3.0, 4.0), "", "prob log_prob", [-3.0, -1, 0, 2, 4])
    ask(c.QuantizedDistribution(d.Normal(x(2, 1), 2.0)), "", tails, [-6.0, 0, 5])
    no gradient ask(c.QuantizedDistribution(d.Normal(x(), 2.0), -1.0, 2.0), "", "cdf survival_function", x(9) * 3)
    no gradient c.QuantizedDistribution(d.Normal(x(3), 3.0), -2.0, 2.0).sample(5, seed=1)
    ask(c.BatchReshape(Diag(x(6, 2), p(6, 2) + 1), [2, 3]), most + " covariance", "log_prob", x(4, 2, 3, 2))
    c.BatchReshape(d.Normal(x(6), 1.0), [-1, 2]).sample(2, seed=1)
    bad c.BatchReshape(d.Normal(tf.zeros(6), 1.0), [2, 2])
    bad c.BatchReshape(d.Normal(tf.zeros(6), 1.0), [2, 3]).prob(0.0)
    ask(c.Autoregressive(chained), "", "log_prob", x(2, 3)), c.Autoregressive(chained).sample(2, seed=1)
    c.quadrature_scheme_lognormal_quantiles(x(2, 3, unknown=0), 0.5, 4)
    c.quadrature_scheme_lognormal_gauss_hermite(x(3), p(3), 4)
    c.quadrature_scheme_softmaxnormal_quantiles(x(2, 1, unknown=0), p(1, 1)[0], 4)
    ask(c.PoissonLogNormalQuadratureCompound(x(3, unknown=0) - 1, 0.5, 4), moments, "log_prob", [[0.0], [3]])
    no gradient c.PoissonLogNormalQuadratureCompound(x(3, unknown=0), 0.5).sample(4, seed=1)
    ask(blend(), moments + " covariance", "log_prob", x(4, 2, 3))
    blend().sample(3, seed=1)
    [c.percentile(x(11), q, interpolation=how) for q in (0, 25, 35.0, 100) for how in ("lower", "higher", None)]
    c.percentile(x(3, 4, 5), 30, [0, -1], keep_dims=True), c.percentile(x(3, 4), 60, 0)
    c.percentile(x(3, 4), 50, keep_dims=True)
    bad c.percentile(x(3), 50, interpolation="linear")
    c.auto_correlation(x(2, 7)), c.auto_correlation(x(6, 2, 3, unknown=0), 0, 3, False, False)
    c.auto_correlation(x(2, 5, 3), 1, 9)
    no gradient c.auto_correlation(tf.complex(x(2, 5), x(2, 5)))
    c.fill_triangular_inverse(c.fill_triangular(x(2, 10)))
    c.fill_triangular_inverse(c.fill_triangular(x(6), True), True)
    c.matrix_diag_transform(x(2, 3, 3), tf.exp), c.tridiag(x(2, 3), x(2, 4), x(2, 3)), c.tridiag(above=x(3))
    in full c.softplus_inverse(given([1e-4, 0.1, 3, 200]))
    c.reduce_weighted_logsumexp(x(2, 3) + 200, x(2, 3), 1, True, True), c.reduce_weighted_logsumexp(x(2, 3))
    ask(c.normal_conjugates_known_scale_posterior(d.Normal(x(3), p(3)), 2.0, x(3), 4), moments)
    ask(c.normal_conjugates_known_scale_predictive(d.Normal(x(3), p(3)), 2.0, x(3), 4), moments)
    no gradient moving()
    [tf.constant(str(stream())) for stream in [c.SeedStream(3, "salt")] * 2 + [c.SeedStream(None, "salt")]]
    d.StudentT.param_shapes([2, 3]), tf.constant(str(sorted(c.Chi2.param_static_shapes([2]))))
    d.Gamma(p(3) + 0.5, 2.0).sample(2, seed=1), d.Beta(p(3) + 0.5, 2.0).sample(2, seed=1)
    d.Dirichlet(p(3) + 0.5).sample(2, seed=1)
    d.StudentT(p(3) + 3, 0.0, 1.0).sample(2, seed=1), d.DirichletMultinomial(5.0, p(2, 3)).sample(2, seed=1)
"""
