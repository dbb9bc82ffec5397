"""Structured control flow."""

from minigraph.ops.control import gradients as gradients
from minigraph.ops.control import list_ops as list_ops
from minigraph.ops.control.conditionals import case, cond, switch_case
from minigraph.ops.control.functional import foldl, foldr, hessians, map_fn, scan
from minigraph.ops.control.loops import while_loop
from minigraph.ops.control.tensor_array import TensorArray

__all__ = ["TensorArray", "case", "cond", "foldl", "foldr", "hessians", "map_fn", "scan", "switch_case", "while_loop"]
