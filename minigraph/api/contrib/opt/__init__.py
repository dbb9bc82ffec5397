"""`contrib.opt`: further optimizers."""

from minigraph.api.contrib._inner_paths import add_inner_paths as _add_inner_paths
from minigraph.api.contrib.opt.adams import (
    AdaMaxOptimizer,
    AdamGSOptimizer,
    LazyAdamGSOptimizer,
    LazyAdamOptimizer,
    NadamOptimizer,
)
from minigraph.api.contrib.opt.decaying import (
    AdamWOptimizer,
    DecoupledWeightDecayExtension,
    MomentumWOptimizer,
    extend_with_decoupled_weight_decay,
)
from minigraph.api.contrib.opt.scaling import AddSignOptimizer, LARSOptimizer, PowerSignOptimizer, RegAdagradOptimizer
from minigraph.api.contrib.opt.scipy_interface import ExternalOptimizerInterface, ScipyOptimizerInterface
from minigraph.api.contrib.opt.wrappers import (
    MovingAverageOptimizer,
    MultitaskOptimizerWrapper,
    VariableClippingOptimizer,
    clip_gradients_by_global_norm,
)

__all__ = [
    "AdaMaxOptimizer",
    "AdamGSOptimizer",
    "AdamWOptimizer",
    "AddSignOptimizer",
    "DecoupledWeightDecayExtension",
    "ExternalOptimizerInterface",
    "LARSOptimizer",
    "LazyAdamGSOptimizer",
    "LazyAdamOptimizer",
    "MomentumWOptimizer",
    "MovingAverageOptimizer",
    "MultitaskOptimizerWrapper",
    "NadamOptimizer",
    "PowerSignOptimizer",
    "RegAdagradOptimizer",
    "ScipyOptimizerInterface",
    "VariableClippingOptimizer",
    "clip_gradients_by_global_norm",
    "extend_with_decoupled_weight_decay",
]

_add_inner_paths(
    __name__,
    "training",
    "adamax",
    "addsign",
    "external_optimizer",
    "lars_optimizer",
    "lazy_adam_optimizer",
    "moving_average_optimizer",
    "nadam_optimizer",
    "powersign",
    "weight_decay_optimizers",
)
