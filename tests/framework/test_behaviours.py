import pathlib

import pytest

import minigraph.framework as tf
from framework import behaviours


@pytest.mark.parametrize(("expression", "expected"), behaviours.read("same.txt") + behaviours.read("different.txt"))
def test_behaviour(expression, expected):
    assert behaviours.outcome(tf, expression) == expected


@pytest.mark.tensorflow
def test_the_table_holds_what_tensorflow_does(tensorflow):
    script = """
        sys.dont_write_bytecode = True
        sys.path.insert(0, sys.argv[1])
        import behaviours
        for expression, _ in behaviours.read("same.txt"):
            print(behaviours.outcome(tf, expression))
    """
    outcomes = tensorflow(script, pathlib.Path(__file__).parent).splitlines()
    assert outcomes == [expected for _, expected in behaviours.read("same.txt")]


@pytest.mark.tensorflow
def test_only_tensorflows_names_are_exported(tensorflow):
    extra = tensorflow("print(*[name for name in sys.argv[1:] if not hasattr(tf, name)])", *tf.__all__)
    assert extra.split() == ["eager_mode", "executing_eagerly_outside_functions", "graph_mode"]
