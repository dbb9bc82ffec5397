"""Products, convolutions and loops, at sizes that reach every blocking, on other processors too, between fences."""

import dataclasses
import os

import numpy as np
import pytest

import minigraph as tf
from fences import fenced_pipeline
from minigraph.passes import Emit
from minigraph_kernels.cpu import entry
from minigraph_kernels.cpu.target import Target, host_target

HOST = host_target()
RUNNABLE = [HOST, *(dataclasses.replace(HOST, vector_bytes=width, vector_registers=32) for width in (16, 64))]
RUNNABLE += [Target.of(HOST.triple, "x86-64")] * HOST.is_x86
SEEDS = range(*map(int, os.environ.get("MINIGRAPH_SEEDS", "0:8").split(":")))


def product(random, feed):
    rows, depth, columns = random.permutation(
        [random.choice([1, 2, 7, 13, 50]), *random.choice([3, 20, 99, 530, 701], 2)]
    )
    batch, flips = [[], [], [3]][random.integers(3)], random.random(2) < 0.4
    left, right = (
        feed(*batch, *pair[:: -1 if flip else 1]) for pair, flip in zip([(rows, depth), (depth, columns)], flips)
    )
    y = tf.matmul(left, right, *map(bool, flips)) / depth**0.5
    return [tf.tanh(y + feed(columns)) if random.random() < 0.5 else y]


def narrow(random, feed):
    few, many, depth = random.integers(2, 7), random.choice([1, 40, 75]), random.choice([130, 301])
    equation = random.choice(["md,dn->mn", "md,nd->mn", "dm,dn->mn", "md,nd->nm", "bmd,bdn->bmn", "bdm,dn->bmn"])
    extents = {"b": 3, "m": many, "d": depth, "n": few}
    operands = [feed(*(extents[letter] for letter in term)) for term in equation.partition("->")[0].split(",")]
    y = tf.nn.conv2d(feed(2, 9, 12, 20), filters := feed(3, 3, 20, few), [1, 1, 1, 1], "SAME")
    return [tf.einsum(equation, *operands), y, *tf.gradients(y, filters, y)]


def large_product(random, feed):
    """Operands that are prefetched, and so few tiles that threads share out both axes."""
    rows, depth, columns = random.permutation([random.choice([20, 61]), random.choice([500, 1100]), 640])
    flips = random.random(2) < 0.5
    left, right = (feed(*pair[:: -1 if flip else 1]) for pair, flip in zip([(rows, depth), (depth, columns)], flips))
    return [tf.nn.relu(tf.matmul(left, right, *map(bool, flips)))]


def convolution(random, feed):
    inputs, outputs, taps, stride = *random.choice([1, 3, 18, 32, 110], 2), random.choice([1, 3]), random.choice([1, 2])
    x, w = feed(random.choice([1, 5]), 9, 12, inputs), feed(taps, taps, inputs, outputs)
    y = tf.nn.conv2d(x, w, [1, int(stride), int(stride), 1], "SAME")
    return [y, *tf.gradients(tf.reduce_sum(tf.sin(y / 30)), [x, w])]


def recurrence(random, feed):
    rows, width = random.choice([2, 5, 21]), random.choice([7, 100, 150])
    x, w = feed(rows, width), feed(width, width)
    _, y = tf.while_loop(lambda i, _: i < 14, lambda i, h: (i + 1, tf.tanh(h + tf.matmul(h, w) / width)), (0, x))
    return [y, *tf.gradients(y, [x, w])]


def loops(random, feed):
    x = feed(*random.permutation([random.choice([1, 3, 8]), random.choice([5, 37, 64]), random.choice([130, 1001])]))
    turned = tf.transpose(x, random.permutation(3))
    return [turned * 2, tf.nn.softmax(turned), *tf.nn.moments(x, [int(random.integers(3))]), tf.reduce_sum(x * x)]


def build(make, seed):
    """The fetches, and feeds for two runs, between which some sizes change."""
    random = np.random.default_rng([seed, len(make.__name__)])
    dtype, changes, runs = ["float32", "float32", "float64"][seed % 3], {}, [{}, {}]

    def feed(*shape):
        for size in shape:
            changes.setdefault(size, random.choice([0, 0, 5]) * (size > 3))
        x = tf.placeholder(dtype, [None if changes[size] else size for size in shape])
        for run, feeds in enumerate(runs):
            feeds[x] = random.normal(size=[size + run * changes[size] for size in shape])
        return x

    return make(random, feed), runs[: 1 + any(changes.values())]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", [product, narrow, large_product, convolution, recurrence, loops])
def test_kernels_agree_with_numpy_and_stay_in_bounds(make, seed, monkeypatch):
    monkeypatch.setattr(entry, "host_target", lambda: RUNNABLE[seed % len(RUNNABLE)])
    fetches, runs = build(make, seed)
    reference = tf.Session(passes=tf.passes.reference_pipeline())
    config = tf.ConfigProto(intra_op_parallelism_threads=[3, 13][seed % 2])
    with tf.Session(passes=fenced_pipeline(monkeypatch, seed % 5 > 0), config=config) as session:
        for feeds in runs:
            for found, wanted in zip(session.run(fetches, feeds), reference.run(fetches, feeds)):
                tolerance = {"float32": 2e-5, "float64": 1e-13}[wanted.dtype.name] * (1 + np.abs(wanted).max())
                np.testing.assert_allclose(found, wanted, 0, tolerance)


@pytest.mark.parametrize(("rows", "depth", "columns"), [(5, 300, 700), (700, 40, 130), (30, 700, 260)])
def test_products_update_variables_in_place_to_the_same_bits_on_any_threads(rows, depth, columns):
    """An element that two tasks both take would be updated twice. With many threads, some tasks get no element."""
    random = np.random.default_rng(0)
    left, right, start = (random.normal(size=shape) for shape in [(depth, rows), (depth, columns), (rows, columns)])
    x, y = tf.placeholder(tf.float64, left.shape), tf.placeholder(tf.float64, right.shape)
    decayed, total = tf.Variable(start), tf.Variable(start)
    step = tf.group(decayed.assign(decayed / 2 + tf.matmul(x, y, True)), total.assign_add(tf.matmul(-x, y, True)))
    found = []
    for threads in (1, 2, 7, 31):
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            session.run([decayed.initializer, total.initializer])
            session.run(step, {x: left, y: right})
            found.append(session.run([decayed, total]))
    np.testing.assert_allclose(found[0], [start / 2 + left.T @ right, start - left.T @ right], 0, 1e-11)
    np.testing.assert_array_equal(found[1:], found[:1] * 3)


@pytest.mark.parametrize(
    ("target", "machine"),
    [
        (Target.of("x86_64-unknown-linux-gnu", "skylake-avx512", "+avx512f,+avx2,+fma,+f16c"), 62),
        (Target.of("aarch64-unknown-linux-gnu", "neoverse-n1", "+neon"), 183),
    ],
)
def test_whole_steps_compile_for_avx512_and_neon(target, machine, monkeypatch):
    monkeypatch.setattr(entry, "host_target", lambda: target)
    fetches, feeds = [tf.random_normal([99]), tf.argsort(tf.random_uniform([9, 9]))], {}
    for make in (product, convolution, recurrence, loops):
        more, runs = build(make, 0)
        fetches, feeds = fetches + more, feeds | runs[0]
    schedule, _ = Emit()(tf.ir.parse(tf.Session().explain(fetches, feeds).programs["plan-memory"]))
    assert {(image[:4], image[18]) for image in entry.compile_step(schedule).images} == {(b"\x7fELF", machine)}


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "int64", "uint16"])
def test_sorting_is_stable_however_many_positions_are_wanted(dtype, monkeypatch):
    x, k, random = tf.placeholder(dtype, [3, None]), tf.placeholder(tf.int32, []), np.random.default_rng(0)
    chosen = tf.nn.top_k(x, k).indices
    special = (
        [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0]
        if "float" in dtype
        else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    )
    with tf.Session(passes=fenced_pipeline(monkeypatch, True)) as session:
        for length, count in [
            (0, 0),
            (1, 1),
            (9, 0),
            (9, 9),
            (33, 33),
            (900, 32),
            (900, 900),
            (20000, 128),
            (20000, 129),
        ]:
            value = (random.normal(size=(3, length)) * [[1], [50], [1e4]]).astype(np.int64).astype(dtype)
            value[1:, ::4] = random.choice(np.array(special, dtype), value[1:, ::4].shape)
            expected = np.argsort(-value if "float" in dtype else ~value, kind="stable")[:, :count]
            np.testing.assert_array_equal(session.run(chosen, {x: value, k: count}), expected)
