"""`tf.distributions`: probability distributions."""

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
from minigraph.api.distributions.located import Laplace, Normal, StudentT

__all__ = [
    "FULLY_REPARAMETERIZED",
    "NOT_REPARAMETERIZED",
    "Bernoulli",
    "Beta",
    "Categorical",
    "Dirichlet",
    "DirichletMultinomial",
    "Distribution",
    "Exponential",
    "Gamma",
    "Laplace",
    "Multinomial",
    "Normal",
    "RegisterKL",
    "ReparameterizationType",
    "StudentT",
    "Uniform",
    "kl_divergence",
]
