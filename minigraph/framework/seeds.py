"""The seeds of random ops."""

from __future__ import annotations

from minigraph.framework import hooks
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.eager import eager_graph

_DEFAULT_GRAPH_SEED = 87654321
_MODULUS = 2**31 - 1


def set_random_seed(seed: int | None) -> None:
    """Sets the default graph's seed, which makes the random ops added afterwards repeat from run to run."""
    graph = get_default_graph()
    graph.seed = seed
    if graph is eager_graph:
        eager_graph.op_seeds.seed(None if seed is None else int(seed))
        hooks.executor.restart_generators()


def get_seed(op_seed: int | None) -> tuple[int, int] | tuple[None, None]:
    """Returns the two seeds of a new random op, or two `None`s if neither it nor its graph has a seed."""
    graph = get_default_graph()
    if graph.seed is None and op_seed is None:
        return None, None
    if op_seed is None and graph is eager_graph:
        op_seed = eager_graph.op_seeds.randint(0, _MODULUS)
        eager_graph.drawn_seed = op_seed % _MODULUS
    first = (_DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed) % _MODULUS
    second = (graph.version if op_seed is None else op_seed) % _MODULUS
    # In an op's attributes, two zeros mean that it has no seed.
    return (0, _MODULUS) if first == second == 0 else (first, second)
