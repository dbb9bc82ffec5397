"""`tf.initializers`: the first values of variables, and the ops that assign them."""

from minigraph.ops.lookup.table_ops import tables_initializer
from minigraph.ops.random.initializers import Constant as constant
from minigraph.ops.random.initializers import GlorotNormal as glorot_normal
from minigraph.ops.random.initializers import GlorotUniform as glorot_uniform
from minigraph.ops.random.initializers import Identity as identity
from minigraph.ops.random.initializers import Ones as ones
from minigraph.ops.random.initializers import Orthogonal as orthogonal
from minigraph.ops.random.initializers import RandomNormal as random_normal
from minigraph.ops.random.initializers import RandomUniform as random_uniform
from minigraph.ops.random.initializers import TruncatedNormal as truncated_normal
from minigraph.ops.random.initializers import UniformUnitScaling as uniform_unit_scaling
from minigraph.ops.random.initializers import VarianceScaling as variance_scaling
from minigraph.ops.random.initializers import Zeros as zeros
from minigraph.ops.random.initializers import he_normal, he_uniform, lecun_normal, lecun_uniform
from minigraph.ops.state import global_variables_initializer as global_variables
from minigraph.ops.state import local_variables_initializer as local_variables
from minigraph.ops.state import variables_initializer as variables

__all__ = [
    "constant",
    "global_variables",
    "glorot_normal",
    "glorot_uniform",
    "he_normal",
    "he_uniform",
    "identity",
    "lecun_normal",
    "lecun_uniform",
    "local_variables",
    "ones",
    "orthogonal",
    "random_normal",
    "random_uniform",
    "tables_initializer",
    "truncated_normal",
    "uniform_unit_scaling",
    "variables",
    "variance_scaling",
    "zeros",
]
