"""Random graphs with random annotations give their unsharded values and gradients.

Set MINIGRAPH_SEEDS to a range such as `1000:3000` to try other graphs.
"""

import os

import pytest

from minigraph.passes import default_pipeline
from random_annotations import Reparse, check_annotated_graph

SEEDS = range(*map(int, os.environ.get("MINIGRAPH_SEEDS", "0:8").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_partitioned_programs_give_the_unsharded_values(seed):
    passes = default_pipeline().without("emit", "fuse", "pack-operands", "plan-memory")
    passes = passes.insert_before("partition", Reparse()).insert_after("partition", Reparse())
    check_annotated_graph(seed, [2, 3, 4, 6, 8][seed % 5], passes)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 4])
def test_compiled_partitions_give_the_unsharded_values(seed):
    check_annotated_graph(10**6 + seed, [2, 3, 4, 6][seed % 4], default_pipeline(), runs=2)
