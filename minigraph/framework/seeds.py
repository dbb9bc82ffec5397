"""The seeds of random ops."""

from __future__ import annotations

from minigraph.framework.defaults import get_default_graph

_DEFAULT_GRAPH_SEED = 87654321
_MODULUS = 2**31 - 1


def set_random_seed(seed: int | None) -> None:
    """Sets the default graph's seed, which makes the random ops added afterwards repeat from run to run."""
    get_default_graph().seed = seed


def get_seed(op_seed: int | None) -> tuple[int, int] | tuple[None, None]:
    """Returns the two seeds of a new random op, or two `None`s if neither it nor its graph has a seed."""
    graph = get_default_graph()
    if graph.seed is None and op_seed is None:
        return None, None
    first = (_DEFAULT_GRAPH_SEED if graph.seed is None else graph.seed) % _MODULUS
    second = (graph.version if op_seed is None else op_seed) % _MODULUS
    # In an op's attributes, two zeros mean that it has no seed.
    return (0, _MODULUS) if first == second == 0 else (first, second)
