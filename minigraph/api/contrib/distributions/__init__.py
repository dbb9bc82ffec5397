"""`tf.contrib.distributions`: those of `tf.distributions`, and more."""

from minigraph.api.contrib.distributions import bijectors
from minigraph.api.contrib.distributions.composed import (
    Independent,
    Mixture,
    MixtureSameFamily,
    TransformedDistribution,
)
from minigraph.api.contrib.distributions.relaxed import (
    ExpRelaxedOneHotCategorical,
    OneHotCategorical,
    RelaxedBernoulli,
    RelaxedOneHotCategorical,
)
from minigraph.api.contrib.distributions.scalars import Binomial, Chi2, NormalWithSoftplusScale, Poisson
from minigraph.api.contrib.distributions.vectors import (
    MultivariateNormalDiag,
    MultivariateNormalDiagWithSoftplusScale,
    MultivariateNormalFullCovariance,
    MultivariateNormalTriL,
    fill_triangular,
)
from minigraph.api.distributions.base import (
    FULLY_REPARAMETERIZED,
    NOT_REPARAMETERIZED,
    Distribution,
    RegisterKL,
    ReparameterizationType,
    kl_divergence,
)
from minigraph.api.distributions.bounded import Beta, Dirichlet, Exponential, Gamma, Uniform
from minigraph.api.distributions.discrete import Bernoulli, Categorical, DirichletMultinomial, Multinomial
from minigraph.api.distributions.located import Cauchy, Laplace, Logistic, Normal, StudentT

__all__ = [
    "FULLY_REPARAMETERIZED",
    "NOT_REPARAMETERIZED",
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "Chi2",
    "Dirichlet",
    "DirichletMultinomial",
    "Distribution",
    "ExpRelaxedOneHotCategorical",
    "Exponential",
    "Gamma",
    "Independent",
    "Laplace",
    "Logistic",
    "Mixture",
    "MixtureSameFamily",
    "Multinomial",
    "MultivariateNormalDiag",
    "MultivariateNormalDiagWithSoftplusScale",
    "MultivariateNormalFullCovariance",
    "MultivariateNormalTriL",
    "Normal",
    "NormalWithSoftplusScale",
    "OneHotCategorical",
    "Poisson",
    "RegisterKL",
    "RelaxedBernoulli",
    "RelaxedOneHotCategorical",
    "ReparameterizationType",
    "StudentT",
    "TransformedDistribution",
    "Uniform",
    "bijectors",
    "fill_triangular",
    "kl_divergence",
]
