"""Convolutions and pooling against loops in NumPy, in every layout, and with sizes that change between runs."""

import itertools

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, check_gradients, run_fed


def places(extent, taps, stride, dilation, padding):
    """For each window along an axis, its pairs of a tap and a position inside the input."""
    span = (taps - 1) * dilation + 1
    if padding == "SAME":
        count = -(-extent // stride)
        low = max((count - 1) * stride + span - extent, 0) // 2
    else:
        low, high = (0, 0) if padding == "VALID" else padding
        count = (low + extent + high - span) // stride + 1
    reached = [[(tap, at * stride + tap * dilation - low) for tap in range(taps)] for at in range(count)]
    return [[(tap, position) for tap, position in window if 0 <= position < extent] for window in reached]


def convolve(x, w, strides, dilations, paddings, is_depthwise):
    """The result, and the gradients of half the sum of its squares."""
    axes = list(map(places, x.shape[1:], w.shape, strides, dilations, paddings))
    full = np.einsum("...cm,cd->...cdm", w, np.eye(w.shape[-2])).reshape(*w.shape[:-1], -1) if is_depthwise else w
    y = np.zeros((len(x), *map(len, axes), full.shape[-1]))
    dx, dw = np.zeros_like(x), np.zeros_like(full)
    for at in np.ndindex(y.shape[1:-1]):
        pairs = [tuple(zip(*pair)) for pair in itertools.product(*(axis[i] for axis, i in zip(axes, at)))]
        for tap, position in pairs:
            y[:, *at] += x[:, *position] @ full[tap]
        for tap, position in pairs:
            dx[:, *position] += y[:, *at] @ full[tap].T
            dw[tap] += x[:, *position].T @ y[:, *at]
    return y, dx, np.einsum("...ccm->...cm", dw.reshape(*w.shape[:-1], *w.shape[-2:])) if is_depthwise else dw


def pool(x, ksize, strides, padding, is_maximum):
    axes = [places(extent, taps, stride, 1, padding) for extent, taps, stride in zip(x.shape[1:], ksize, strides)]
    y, dx = np.zeros((len(x), *map(len, axes), x.shape[-1])), np.zeros_like(x)
    for n, *at, c in np.ndindex(y.shape):
        window = [(n, *(p for _, p in pair), c) for pair in itertools.product(*(axis[i] for axis, i in zip(axes, at)))]
        chosen = [max(window, key=x.__getitem__)] if is_maximum else window
        y[n, *at, c] = np.mean([x[index] for index in chosen])
        for index in chosen:
            dx[index] += y[n, *at, c] / len(chosen)
    return y, dx


def in_layout(function, x, channels_first):
    rank = x.shape.rank
    letters = "DHW"[5 - rank :]
    if not channels_first:
        return function(x, f"N{letters}C")
    y = function(tf.transpose(x, [0, rank - 1, *range(1, rank - 1)]), f"NC{letters}")
    return tf.transpose(y, [0, *range(2, rank), 1])


def changing_inputs(random, smallest):
    """Every size but the channels changes, so the later runs have symbolic sizes."""
    for batch, more in ((2, 3), (3, 4), (1, 1), (0, 0)):
        yield np.round(random.normal(size=(batch, *(size + more for size in smallest), 2)), 1)


@pytest.mark.parametrize("seed", range(12))
def test_convolution(seed):
    random = np.random.default_rng(seed)
    kind, channels_first = ("1d", "2d", "3d", "depthwise")[seed % 4], seed % 8 > 3
    rank = {"1d": 1, "3d": 3}.get(kind, 2)
    taps, strides, dilations = random.integers(1, 3 if rank == 3 else 5, (3, rank)).tolist()
    padding = "VALID" if seed % 3 == 0 else "SAME"
    paddings = [padding] * rank
    if kind == "2d" and seed > 4:
        paddings = random.integers(0, 4, (2, 2)).tolist()
        padding = [[0, 0], [0, 0], *paddings] if channels_first else [[0, 0], *paddings, [0, 0]]
    filter = random.normal(size=(*taps, 2, 3))
    x, w = tf.placeholder(tf.float64, [None] * (rank + 1) + [2]), tf.constant(filter)

    def function(x, data_format):
        steps, rates = ([1, 1, *each] if channels_first else [1, *each, 1] for each in (strides, dilations))
        op = tf.nn.depthwise_conv2d_native if kind == "depthwise" else getattr(tf.nn, f"conv{kind}")
        return op(x, w, steps, padding, data_format=data_format, dilations=rates)

    y = in_layout(function, x, channels_first)
    fetches = [y, *tf.gradients(tf.nn.l2_loss(y), [x, w])]
    smallest = [(count - 1) * rate + 1 if padding != "SAME" else 1 for count, rate in zip(taps, dilations)]
    with tf.Session() as session:
        for value in changing_inputs(random, smallest):
            expected = convolve(value, filter, strides, dilations, paddings, kind == "depthwise")
            for actual, wanted in zip(session.run(fetches, {x: value}), expected):
                assert_close(actual, wanted)


@pytest.mark.parametrize("seed", range(8))
def test_pooling(seed):
    random = np.random.default_rng(seed)
    rank, is_maximum, padding = 1 + seed % 3, seed % 2 == 0, "SAME" if seed < 6 else "VALID"
    ksize, strides = random.integers(1, 5, (2, rank)).tolist()
    x = tf.placeholder(tf.float64, [None] * (rank + 1) + [2])
    op = tf.nn.max_pool_v2 if is_maximum else tf.nn.avg_pool_v2
    y = in_layout(lambda x, data_format: op(x, ksize, strides, padding, data_format), x, seed % 4 > 1)
    fetches = [y, *tf.gradients(tf.nn.l2_loss(y), x)]
    with tf.Session() as session:
        for value in changing_inputs(random, ksize if padding == "VALID" else [1] * rank):
            for actual, wanted in zip(
                session.run(fetches, {x: value}), pool(value, ksize, strides, padding, is_maximum)
            ):
                assert_close(actual, wanted)


def test_the_gradient_of_a_maximum_never_goes_to_the_padding():
    def gradient(x):
        return tf.gradients(tf.nn.max_pool1d(x, 3, 2, "SAME"), x)[0]

    assert run_fed(gradient, np.full((1, 3, 1), -np.inf, np.float32)).ravel().tolist() == [1, 1, 0]


def test_output_shape_may_depend_on_data():
    def function(x, shape):
        return tf.nn.conv2d_transpose(x, np.ones((3, 3, 1, 1)), shape, 2)

    result = run_fed(function, np.ones((1, 2, 2, 1)), np.int32([1, 3, 4, 1]))
    assert_close(result[0, ..., 0], np.outer([1, 2, 1], [1, 1, 2, 1]))


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda x, w: tf.nn.conv2d(x, w, [2, 1], "SAME", dilations=[1, 2]), [(2, 4, 4, 2), (3, 2, 2, 2)]),
        (lambda x, w: tf.nn.conv3d(x, w, 2, "VALID", "NCDHW"), [(1, 2, 3, 4, 3), (2, 2, 2, 2, 1)]),
        (lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], "SAME"), [(1, 4, 3, 2), (2, 3, 2, 2)]),
        (lambda x: tf.nn.max_pool(x, 3, 2, "SAME"), [(1, 4, 5, 2)]),
        (lambda x: tf.nn.max_pool(x, [1, 1, 1, 2], [1, 1, 1, 2], "SAME"), [(1, 2, 1, 4)]),
        (lambda x: tf.nn.max_pool3d(x, 2, 1, "VALID"), [(1, 3, 2, 3, 1)]),
        (lambda x: tf.nn.avg_pool(x, 3, 2, "SAME", "NCHW"), [(1, 2, 4, 5)]),
    ],
)
def test_third_derivatives(function, shapes):
    random = np.random.default_rng(0)
    check_gradients(function, *(random.normal(size=shape) / 3 for shape in shapes), order=3, static=False)
