"""Random graphs give the evaluator's values when compiled, with any optimizing pass off, and TensorFlow's.

Set MINIGRAPH_SEEDS to a range such as `1000:3000` to try other graphs.
"""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from fences import fenced_pipeline
from minigraph.passes import ProgramPass, default_pipeline, reference_pipeline
from random_graphs import RandomGraph

SEEDS = range(*map(int, os.environ.get("MINIGRAPH_SEEDS", "0:16").split(":")))
OPTIONAL = [each.name for each in default_pipeline() if isinstance(each, ProgramPass)]


class Verify(ProgramPass):
    name = "verify"

    def __call__(self, program):
        assert str(tf.ir.parse(str(program))).count("\n") == str(program).count("\n")
        return program


def results(graph, passes, runs=3, threads=0):
    with tf.Session(passes=passes, config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
        return graph.results(session, runs)


def assert_same(actual, expected):
    for found, wanted in zip(actual, expected, strict=True):
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
        tolerance = {"float32": 5e-4, "float64": 1e-10}[wanted.dtype.name]
        np.testing.assert_allclose(found, wanted, 0, tolerance * (1 + np.abs(wanted).max(initial=0)))


def dtype_for(seed):
    return ["float32", "float64"][seed % 2]


@pytest.mark.parametrize("seed", SEEDS)
def test_compiled_code_agrees_with_the_evaluator(seed):
    graph = RandomGraph(tf, seed, dtype_for(seed))
    assert_same(results(graph, default_pipeline()), results(graph, reference_pipeline()))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_an_optimizing_pass_can_be_switched_off(seed):
    graph = RandomGraph(tf, 10**6 + seed, dtype_for(seed), steps=8)
    choices = [*([name] for name in OPTIONAL), OPTIONAL]
    passes = default_pipeline().insert_before("emit", Verify()).without(*choices[seed % len(choices)])
    assert_same(results(graph, passes, runs=2), results(graph, reference_pipeline(), runs=2))


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 5])
def test_the_bits_do_not_depend_on_the_number_of_threads(seed):
    graph = RandomGraph(tf, 2 * 10**6 + seed, "float32")
    for one, many in zip(*(results(graph, default_pipeline(), runs=2, threads=count) for count in (1, 3))):
        assert one.tobytes() == many.tobytes()


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_nothing_is_read_or_written_out_of_bounds(seed, monkeypatch):
    graph = RandomGraph(tf, 3 * 10**6 + seed, dtype_for(seed))
    assert_same(results(graph, fenced_pipeline(monkeypatch, seed % 3 > 0)), results(graph, reference_pipeline()))


@pytest.mark.tensorflow
def test_values_and_gradients_are_those_of_tensorflow(tensorflow, tmp_path):
    script = """
        import pickle
        sys.path.insert(0, sys.argv[1])
        from random_graphs import RandomGraph
        found = {}
        for seed in range(int(sys.argv[3]), int(sys.argv[4])):
            with tf.Graph().as_default(), tf.Session() as session:
                try:
                    graph = RandomGraph(tf, seed, "float32", empty=False, races=False)
                    found[seed] = [(x.tobytes(), x.shape) for x in graph.results(session, 2)]
                except (tf.errors.OpError, ValueError, TypeError, LookupError):
                    pass
        with open(sys.argv[2], "wb") as file:
            pickle.dump(found, file)
    """
    tensorflow(script, Path(__file__).parent, tmp_path / "found", SEEDS.start, SEEDS.stop)
    found = pickle.loads((tmp_path / "found").read_bytes())
    assert len(found) > 0.8 * len(SEEDS), "TensorFlow cannot differentiate every nest of loops, but it can most"
    for seed, expected in found.items():
        with tf.Graph().as_default():
            actual = results(RandomGraph(tf, seed, "float32", empty=False, races=False), default_pipeline(), runs=2)
        assert_same(actual, [np.frombuffer(data, np.float32).reshape(shape) for data, shape in expected])
