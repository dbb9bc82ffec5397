"""Distributions."""


def ask(distribution, statistics, methods="", at=None):
    answers = [
        getattr(distribution, name)() for name in ["batch_shape_tensor", "event_shape_tensor", *statistics.split()]
    ]
    return answers + [getattr(distribution, name)(at) for name in methods.split()]


NAMES = {
    "d": lambda b: b.tf.distributions,
    "c": lambda b: b.tf.contrib.distributions,
    "bi": lambda b: b.tf.contrib.distributions.bijectors,
    "kl": lambda b: b.tf.distributions.kl_divergence,
    "ask": lambda b: ask,
    "moments": lambda b: "mean variance stddev",
    "most": lambda b: "mean variance stddev mode entropy",
    "tails": lambda b: "prob log_prob cdf log_cdf survival_function log_survival_function",
    "simplex": lambda b: lambda *shape: b.tf.nn.softmax(b.x(*shape)),
    "Diag": lambda b: b.tf.contrib.distributions.MultivariateNormalDiag,
    "tril": lambda b: lambda *shape: b.x(*shape, unknown=0) + 2 * b.tf.eye(shape[-1]),
}

EXPRESSIONS = """
    ask(d.Normal(x(2, 3), p(3) + 1), most, tails, x(4, 1, 1)), d.Normal(x(3), p(1)).sample([2, 2], seed=1)
    d.Normal(x(), 2.0).quantile(p(9)), d.Normal(0.0, 1.0).log_cdf(x(30) * 15) / 100
    no gradient d.Normal(0.0, 1.0).quantile([1e-30, 1e-5, 0.5, 0.999])
    kl(d.Normal(x(3), p(3)), d.Normal(x(3), p(1) + 1)), d.Normal(x(3), 1.0).cross_entropy(d.Normal(0.0, 2.0))
    bad d.Normal(x(3), -p(3), validate_args=True).entropy()
    bad d.Normal(x(1, 3), p(1, 2))
    bad kl(d.Normal(0.0, 1.0), d.Laplace(0.0, 1.0))
    ask(d.Laplace(x(2, 3), p(3) + 1), most, tails, x(3)), d.Laplace(x(3), p(3)).sample(4, seed=1)
    ask(c.Logistic(x(2, 3), p(3) + 1), most, tails, x(3)), c.Logistic(x(3), p(3)).sample(4, seed=1)
    ask(c.Cauchy(x(2, 3), p(3) + 1), "mode entropy", tails + " quantile", p(3))
    ask(d.StudentT(p(3) + 3, x(2, 3), p(3)), most, "log_prob", x(3))
    no gradient ask(d.StudentT(p(3) + 3, x(3), p(3)), "", tails, x(3))
    bad d.StudentT(p(3), 0.0, 1.0, allow_nan_stats=False).mean()
    ask(d.Uniform(x(3) - 2, p(3)), moments + " entropy", "prob cdf", x(4, 3)), d.Uniform(x(2), 3.0).sample(3, seed=2)
    ask(d.Gamma(p(3) + 1, p(2, 3) + 1), most, tails, p(3)), kl(d.Gamma(p(3), p(3)), d.Gamma(p(3), 2.0))
    ask(d.Exponential(p(3) + 1), moments + " entropy", tails, p(3)), d.Exponential(p(3) + 1).sample(2, seed=1)
    ask(d.Beta(p(3) + 1, p(2, 3) + 1), most, "log_prob", p(3)), kl(d.Beta(p(3), p(3)), d.Beta(p(3), 2.0))
    no gradient d.Beta(p(3), p(3)).cdf(p(3)), ask(c.Chi2(p(3) + 3), most, tails, p(3))
    ask(d.Dirichlet(p(2, 3) + 1), moments + " entropy covariance", "log_prob", simplex(2, 3))
    d.Dirichlet(p(3) + 1).mode()
    kl(d.Dirichlet(p(2, 3) + 0.5), d.Dirichlet(p(2, 3) + 0.5))
    ask(d.Bernoulli(x(2, 3)), most, "prob log_prob", [0, 1, 1]), d.Bernoulli(probs=p(3)).sample(9, seed=1)
    kl(d.Bernoulli(x(3)), d.Bernoulli(probs=p(3))), d.Bernoulli(x(3)).log_prob(p(3))
    bad d.Bernoulli(x(3), p(3))
    ask(d.Categorical(x(2, 4)), "mode entropy", "prob log_prob cdf", [[3, 0], [1, 2], [2, 2]])
    d.Categorical(probs=simplex(1, 4)).sample(9, seed=1), kl(d.Categorical(x(2, 4)), d.Categorical(x(2, 4)))
    bad d.Categorical(x(2, 4)).log_prob([0, 4])
    ask(d.Multinomial([4.0, 4.0], x(2, 3)), moments + " covariance", "log_prob", [1.0, 0, 3])
    ask(d.DirichletMultinomial(4.0, p(2, 3) + 1), moments + " covariance", "log_prob", [1.0, 0, 3])
    ask(c.OneHotCategorical(x(2, 3)), "mode entropy variance covariance", "log_prob", [[0, 0, 1], [1, 0, 0]])
    c.OneHotCategorical(x(1, 3)).sample(5, seed=1), kl(c.OneHotCategorical(x(2, 3)), c.OneHotCategorical(x(2, 3)))
    c.RelaxedBernoulli(0.5, x(3)).log_prob(p(2, 3)), c.RelaxedBernoulli(0.5, x(3)).sample(2, seed=1)
    c.RelaxedOneHotCategorical(0.5, x(2, 3)).log_prob(simplex(2, 3))
    c.RelaxedOneHotCategorical(0.5, x(2, 3)).sample(2, seed=1)
    c.ExpRelaxedOneHotCategorical(2.0, x(2, 3)).sample(seed=1)
    ask(c.Poisson(p(3) * 4), moments + " mode", "log_prob cdf", [0.0, 2, 5])
    ask(c.Binomial(5.0, x(3)), moments + " mode", "log_prob", [0.0, 2, 5])
    ask(Diag(x(2, 3), p(2, 3) + 1), most + " covariance", "prob log_prob", x(4, 1, 3))
    Diag(x(2, 3), scale_identity_multiplier=2.0).log_prob(x(1, 3)), Diag(x(2, 3), p(2, 3)).sample(2, seed=1)
    kl(Diag(x(2, 3), p(2, 3)), Diag(tf.zeros(3))), c.NormalWithSoftplusScale(x(3), x(3)).log_prob(x(3))
    ask(c.MultivariateNormalTriL(x(2, 3), tril(2, 3, 3)), most + " covariance", "log_prob", x(4, 1, 3))
    c.MultivariateNormalFullCovariance(x(1, 3), tril(3, 3)).log_prob(x(4, 3))
    kl(Diag(x(2, 3), p(2, 3)), c.MultivariateNormalTriL(x(2, 3), tril(3, 3)))
    [(f.forward(x(3)), f.inverse(p(3))) for f in (bi.Exp(), bi.Sigmoid(), bi.Softplus(2.0), bi.AffineScalar(1.0, 2.0))]
    [f.inverse_log_det_jacobian(p(2, 3), 1) for f in (bi.Softplus(), bi.Invert(bi.Sigmoid()), bi.Identity())]
    bi.Chain([bi.Exp(), bi.AffineScalar(x(3), p(3))]).forward_log_det_jacobian(x(2, 3), 1)
    ask(c.TransformedDistribution(d.Normal(x(3), 1.0), bi.Exp()), "", "log_prob cdf", p(2, 3))
    c.TransformedDistribution(d.Normal(x(2), 1.0), bi.Sigmoid(), event_shape=[3]).log_prob(p(4, 2, 3))
    c.TransformedDistribution(d.Normal(x(), 1.0), bi.Exp(), [2], [3]).sample(2, seed=1)
    c.fill_triangular(x(2, 6)), c.fill_triangular(x(10), upper=True)
    ask(c.Independent(d.Normal(x(2, 3, 2), 1.0)), most, "log_prob", x(1, 3, 2))
    kl(c.Independent(d.Normal(x(2, 3), 1.0), 1), c.Independent(d.Normal(x(2, 3), 2.0), 1))
    ask(c.MixtureSameFamily(d.Categorical(x(2, 3)), Diag(x(2, 3, 4), p(2, 3, 4) + 1)), moments, "log_prob", x(2, 4))
    ask(c.Mixture(d.Categorical(x(3, 2)), [d.Normal(x(3), 1.0), d.Laplace(x(3), 2.0)]), moments, "prob cdf", x(3))
    ask(c.MultivariateNormalDiagWithSoftplusScale(x(2, 3), x(2, 3)), most, "log_prob", x(2, 3))
"""
