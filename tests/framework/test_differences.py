"""What the cases in recorded/cases/framework.txt cannot hold, since TensorFlow does otherwise."""

from pathlib import Path

import pytest

import minigraph as tf
from minigraph import framework
from recorded import observing

outcome = observing.read_table(Path(observing.__file__).with_name("cases") / "framework.py")["outcome"]
LINES = Path(__file__).with_name("different.txt").read_text().splitlines()


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_difference(line):
    expression, expected = line.split(" => ")
    assert outcome(tf, expression) == expected


@pytest.mark.tensorflow
def test_only_tensorflows_names_are_exported(tensorflow):
    extra = tensorflow("print(*[name for name in sys.argv[1:] if not hasattr(tf, name)])", *framework.__all__)
    assert extra.split() == ["eager_mode", "executing_eagerly_outside_functions", "graph_mode"]
