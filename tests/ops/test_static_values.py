"""What is folded while a graph is built, and what must wait for a run."""

import numpy as np
import pytest

import minigraph as tf
from support import run, run_fed


def test_a_value_whose_check_fails_is_not_static():
    assert tf.get_static_value(tf.gather([1, 2], 1)) == 2
    assert tf.get_static_value(tf.gather([1, 2], 5)) is None
    assert tf.zeros(tf.gather([1, 2], [5])).shape.as_list() == [None]


@pytest.mark.parametrize("row", [7, -1])
def test_a_bad_constant_id_fails_when_run(row):
    rows = tf.nn.embedding_lookup([tf.ones([2]), tf.ones([2])], [row], "div")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"is not in \[0, 2\)"):
        run(rows)


def test_strings_are_joined_and_compared_when_run():
    def build(x):
        joined = tf.add("<", x) + tf.constant([["a"], ["b"]])
        return joined, tf.equal(joined, "<xb"), tf.equal(tf.placeholder_with_default("p", None) + "q", "pq")

    joined, matches, is_same = run_fed(build, np.array([b"x", b""], object), static=False)
    assert joined.tolist() == [[b"<xa", b"<a"], [b"<xb", b"<b"]]
    assert (matches.tolist(), is_same) == ([[False, False], [True, False]], True)
    assert tf.get_static_value(tf.constant("a") + "b") is None
