"""Differentiation of graphs."""

from minigraph.ops.autodiff.custom import custom_gradient, grad_pass_through, recompute_grad
from minigraph.ops.autodiff.derivatives import AggregationMethod, UnconnectedGradients, gradients
from minigraph.ops.autodiff.gating import gate as tuple
from minigraph.ops.autodiff.gating import with_dependencies as with_dependencies
from minigraph.ops.autodiff.tape import GradientTape
from minigraph.ops.core import NoGradient, NotDifferentiable, RegisterGradient

__all__ = [
    "AggregationMethod",
    "GradientTape",
    "NoGradient",
    "NotDifferentiable",
    "RegisterGradient",
    "UnconnectedGradients",
    "custom_gradient",
    "grad_pass_through",
    "gradients",
    "recompute_grad",
    "tuple",
]
