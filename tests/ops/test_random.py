"""Seeds, sizes and distributions. The numbers that a seed gives are among the recorded answers."""

import types

import numpy as np
import pytest
from scipy import stats

import minigraph as tf
from support import assert_close, run, run_fed


def draws(tensors, runs=2):
    with tf.Session() as session:
        return np.array([session.run(tensors) for _ in range(runs)])


def test_without_a_seed_nothing_repeats():
    pair = [tf.random_uniform([], dtype=tf.float64) for _ in range(2)]
    assert len({*draws(pair).flat, *draws(pair).flat}) == 8


def test_a_graph_seed_repeats_across_graphs_but_not_across_ops_or_runs():
    results = []
    for _ in range(2):
        with tf.Graph().as_default():
            tf.set_random_seed(5)
            results.append(draws([tf.random_normal([3]), tf.random_normal([3])]))
    assert_close(*results)
    assert len(set(results[0].flat)) == 12


@pytest.mark.parametrize("function", [tf.random_uniform, tf.random_normal, tf.truncated_normal])
def test_symbolic_sizes_give_the_numbers_of_static_ones(function):
    x, size = tf.placeholder(tf.float32, [None]), tf.placeholder(tf.int32, [])
    fed = [function([count, 3], seed=1) for count in (tf.size(x), size)]
    expected = draws(function([5, 3], seed=1))
    with tf.Session() as session:
        for count, wanted in ((0, np.zeros((0, 3))), (5, expected[0]), (2, expected[1][:2])):
            assert_close(session.run(fed, {x: np.zeros(count), size: count}), [wanted, wanted])


def test_truncated_normal_has_its_distribution():
    sample = run(tf.truncated_normal([50000], seed=1))
    assert np.abs(sample).max() < 2
    assert stats.kstest(sample, stats.truncnorm(-2, 2).cdf).pvalue > 0.01


def test_multinomial_follows_its_logits_for_any_number_of_classes():
    logits = tf.placeholder(tf.float32, [None, None])
    sample = tf.multinomial(logits, 4000, seed=1)
    with tf.Session() as session:
        for weights in (np.arange(1, 4), np.arange(1, 12), np.arange(1, 9)):
            counts = np.bincount(session.run(sample, {logits: [np.log(weights) + 500]})[0])
            assert stats.chisquare(counts, weights * 4000 / weights.sum()).pvalue > 0.001


def test_shuffle_gives_every_order_of_rows_equally_often():
    shuffled = draws(tf.random_shuffle([[0, 0], [1, 1], [2, 2]], seed=1), runs=300)
    assert (shuffled[..., 0] == shuffled[..., 1]).all()
    _, counts = np.unique(shuffled[..., 0], axis=0, return_counts=True)
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.001


def test_shuffle_takes_scalars_strings_and_nothing():
    scalar, strings, empty = run([tf.random_shuffle(value, seed=1) for value in (3, ["a", "b"], tf.zeros([0, 2]))])
    assert (scalar, sorted(strings), empty.shape) == (3, [b"a", b"b"], (0, 2))


@pytest.mark.parametrize(("shape", "full_matrices"), [((2, 4, 3), False), ((4, 3), True), ((2, 3), False)])
def test_qr(shape, full_matrices):
    x = np.random.default_rng(0).normal(size=shape)
    q, r = run_fed(lambda x: tf.qr(x, full_matrices), x)
    assert_close(q @ r, x)
    assert_close(q.mT @ q, np.broadcast_to(np.eye(q.shape[-1]), (*shape[:-2], q.shape[-1], q.shape[-1])))
    assert_close(r, np.triu(r))


def test_identity_initializer_gives_a_part_its_own_rows():
    part = types.SimpleNamespace(full_shape=[4, 4], var_offset=[2, 0])
    assert_close(run(tf.initializers.identity()([2, 4], partition_info=part)), np.eye(4)[2:])


@pytest.mark.parametrize(
    ("initializer", "config"),
    [
        (tf.zeros_initializer(tf.int32), {"dtype": "int32"}),
        (tf.constant_initializer(3, verify_shape=True), {"value": 3, "dtype": "float32"}),
        (tf.glorot_uniform_initializer(4), {"seed": 4, "dtype": "float32"}),
        (tf.truncated_normal_initializer(1, 2), {"mean": 1, "stddev": 2, "seed": None, "dtype": "float32"}),
        (
            tf.initializers.he_uniform(),
            {"scale": 2.0, "mode": "fan_in", "distribution": "uniform", "seed": None, "dtype": "float32"},
        ),
    ],
)
def test_initializer_config(initializer, config):
    assert initializer.get_config() == type(initializer).from_config(config).get_config() == config
