"""The ops that optimizers and moving averages update variables with. Importing this declares them."""

from minigraph.ops.training import averages as averages
from minigraph.ops.training import rules as rules

__all__: list[str] = []
