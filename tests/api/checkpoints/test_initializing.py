from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from checkpoint_support import initialized_session, saved
from minigraph.ops.state import PartitionedVariable

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def prefix():
    return saved("old_model/m", s__a=[1.0, 2.0], s__t__b=[[3.0], [4.0], [5.0]], w=7.0)


def zeros(name, shape, **options):
    return tf.get_variable(name, shape, initializer=tf.zeros_initializer(), **options)


def started(*variables):
    session = initialized_session()
    values = [session.run(list(each) if isinstance(each, PartitionedVariable) else [each]) for each in variables]
    return [np.concatenate(parts).tolist() if parts[1:] else parts[0].tolist() for parts in values]


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("form", ["variables", "names", "scope", "pairs", "parts"])
def test_the_forms_of_a_map(prefix, form, use_resource):
    a = zeros("new/a", [2], use_resource=use_resource)
    b = zeros("new/t/b", [3, 1], use_resource=use_resource, partitioner=tf.fixed_size_partitioner(2))
    other = zeros("newer/a", [2])
    mapping = {
        "variables": {"s/a": a, "s/t/b": b},
        "names": {"s/a": "new/a", "s/t/b": "new/t/b"},
        "scope": {"s/": "new/"},
        "pairs": [("s/a", a), ("s/t/", "new/t/")],
        "parts": {"s/a": "new/a:0", "s/t/b": list(b)},
    }[form]
    tf.train.init_from_checkpoint("old_model", mapping)
    assert started(a, b, other) == [[1, 2], [[3], [4], [5]], [0, 0]]


def test_root_scopes(prefix):
    w = zeros("w", [])
    tf.train.init_from_checkpoint(prefix, {"/": "/"})
    a = zeros("deep/s/a", [2])
    tf.train.init_from_checkpoint(prefix, {"/": "deep/"})
    assert started(w, a) == [7, [1, 2]]
    a.load([8, 9], session := tf.Session())
    assert session.run(a).tolist() == [8, 9]


def test_all_mismatches_are_reported_and_nothing_is_replaced(prefix):
    w, _, _ = zeros("w", []), zeros("s/a", [3]), zeros("s/t/c", [3, 1])
    with pytest.raises(ValueError, match=r"(?s)s/t/c not found.*has 's/t/b'.*\[3\] in the graph, but \[2\]"):
        tf.train.init_from_checkpoint(prefix, {"/": "/"})
    with pytest.raises(ValueError, match="no variable 'v'"):
        tf.train.init_from_checkpoint(prefix, {"w": "v"})
    with pytest.raises(TypeError, match="Expected a variable"):
        tf.train.init_from_checkpoint(prefix, {"w": w + 1})
    assert started(w) == [0]


@pytest.mark.parametrize("use_resource", [False, True])
def test_only_an_average_made_afterwards_starts_from_the_checkpoint(prefix, use_resource):
    w = tf.get_variable("w", initializer=1.0, use_resource=use_resource)
    before, after = tf.train.ExponentialMovingAverage(0.9), tf.train.ExponentialMovingAverage(0.9, name="After")
    before.apply([w])
    with pytest.warns(RuntimeWarning, match="'w/ExponentialMovingAverage' will start from the old") as caught:
        tf.train.init_from_checkpoint(prefix, {"w": w})
    assert caught[0].filename == __file__
    after.apply([w])
    assert started(w, before.average(w), after.average(w)) == [7, 1, 7]


def test_maps_without_effect_warn(prefix):
    w = zeros("w", [])
    with pytest.warns(RuntimeWarning, match="no variable in the scope 'typo/'"):
        tf.train.init_from_checkpoint(prefix, {"s/": "typo/"})
    assert started(w) == [0]
    with pytest.warns(RuntimeWarning, match="An op that initializes 'w' exists already"):
        tf.train.init_from_checkpoint(prefix, {"w": w})


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [((), [[1, 2], 0]), ((["w"],), [[0, 0], 7]), (("w",), [[0, 0], 0]), ((None,), [[0, 0], 0]), (([],), [[0, 0], 0])],
)
def test_which_variables_start_warm(prefix, arguments, expected):
    a, w = zeros("s/a", [2]), zeros("w", [], trainable=False)
    tf.train.warm_start(prefix, *arguments)
    assert started(a, w) == expected


def test_earlier_names(prefix):
    v = zeros("v", [])
    with pytest.raises(ValueError, match=r"not used: \['x'\]"):
        tf.train.warm_start(prefix, var_name_to_prev_var_name={"x": "w"})
    tf.train.warm_start(prefix, [v], var_name_to_prev_var_name={"v": "w"})
    assert started(v) == [7]


def start_with_vocabulary(prefix, shape, partitioner=None, new=b"c\nx\na\ny\n", **fields):
    Path("old").write_bytes(b"a\nb\nc\n")
    Path("new").write_bytes(new)
    matrix = tf.get_variable("e", shape, partitioner=partitioner)
    info = tf.train.VocabInfo(
        **{"new_vocab": "new", "new_vocab_size": 4, "num_oov_buckets": 1, "old_vocab": "old"} | fields
    )
    tf.train.warm_start(prefix, None, {"e": info}, {"e": "s/t/b"})
    return started(matrix)[0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [5, 0, 3, 0, 0]),
        ({"new": b"\xef\xbb\xbfc\r\nx\r\na\r\ny"}, [5, 0, 3, 0, 0]),
        ({"partitioner": tf.fixed_size_partitioner(3)}, [5, 0, 3, 0, 0]),
        ({"old_vocab_size": 2, "backup_initializer": tf.constant_initializer(9)}, [9, 9, 3, 9, 9]),
        ({"new_vocab_size": 3, "num_oov_buckets": 2}, [5, 0, 3, 0, 0]),
        ({"num_oov_buckets": 0}, [5, 0, 3]),
    ],
)
def test_rows_follow_their_words(prefix, options, expected):
    assert start_with_vocabulary(prefix, [len(expected), 1], **options) == [[each] for each in expected]


def test_columns_follow_their_words():
    prefix = saved("m", s__t__b=[[1.0, 2, 3], [4, 5, 6]])
    found = start_with_vocabulary(prefix, [2, 5], axis=1, backup_initializer=tf.ones_initializer())
    assert found == [[3, 1, 1, 1, 1], [6, 1, 4, 1, 1]]


@pytest.mark.parametrize(
    ("shape", "options", "error", "message"),
    [
        ([6, 1], {}, ValueError, "6 entries along axis 0"),
        ([5, 2], {}, ValueError, "differ only along axis 0"),
        ([5, 1], {"new_vocab_size": 5}, tf.errors.InvalidArgumentError, "has 4 words"),
        ([5, 1], {"new": b"a\n\nb\nc\n"}, tf.errors.InvalidArgumentError, "Line 2"),
        ([5, 1], {"old_vocab": "new"}, ValueError, "more words"),
        ([5, 1], {"old_vocab": "new", "new": b"a\nb\na\nc"}, tf.errors.FailedPreconditionError, "line 1 and 3"),
        ([5, 1], {"old_vocab": "absent"}, tf.errors.NotFoundError, "absent"),
    ],
)
def test_vocabularies_that_do_not_fit(prefix, shape, options, error, message):
    with pytest.raises(error, match=message):
        start_with_vocabulary(prefix, shape, **options)
