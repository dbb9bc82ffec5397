"""Random numbers, and the initializers of variables."""

from minigraph.ops.random import keyed as keyed
from minigraph.ops.random import stateless as stateless
from minigraph.ops.random.choices import categorical as categorical
from minigraph.ops.random.choices import multinomial, random_crop, random_shuffle
from minigraph.ops.random.distributions import random_normal, random_uniform, truncated_normal
from minigraph.ops.random.initializers import Constant as constant_initializer
from minigraph.ops.random.initializers import GlorotNormal as glorot_normal_initializer
from minigraph.ops.random.initializers import GlorotUniform as glorot_uniform_initializer
from minigraph.ops.random.initializers import Initializer as Initializer
from minigraph.ops.random.initializers import Ones as ones_initializer
from minigraph.ops.random.initializers import Orthogonal as orthogonal_initializer
from minigraph.ops.random.initializers import RandomNormal as random_normal_initializer
from minigraph.ops.random.initializers import RandomUniform as random_uniform_initializer
from minigraph.ops.random.initializers import TruncatedNormal as truncated_normal_initializer
from minigraph.ops.random.initializers import UniformUnitScaling as uniform_unit_scaling_initializer
from minigraph.ops.random.initializers import VarianceScaling as variance_scaling_initializer
from minigraph.ops.random.initializers import Zeros as zeros_initializer
from minigraph.ops.random.rejection import random_gamma, random_poisson

__all__ = [
    "constant_initializer",
    "glorot_normal_initializer",
    "glorot_uniform_initializer",
    "multinomial",
    "ones_initializer",
    "orthogonal_initializer",
    "random_crop",
    "random_gamma",
    "random_normal",
    "random_normal_initializer",
    "random_poisson",
    "random_shuffle",
    "random_uniform",
    "random_uniform_initializer",
    "truncated_normal",
    "truncated_normal_initializer",
    "uniform_unit_scaling_initializer",
    "variance_scaling_initializer",
    "zeros_initializer",
]
