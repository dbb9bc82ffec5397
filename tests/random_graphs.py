"""Seeded random graphs. They use only the public API, and Python 3.7, so that TensorFlow can build the same ones."""

import random
from typing import NamedTuple

import numpy as np

STATIC_SIZES = (1, 1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 33, 70)
MOST_ELEMENTS = 40_000


class Item(NamedTuple):
    """A float tensor. Each size is a number, or the letter of one that changes from run to run."""

    tensor: object
    shape: tuple


def count(shape):
    return int(np.prod([20 if isinstance(size, str) else size for size in shape]))


def replaced(shape, axis, *sizes):
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


class RandomGraph:
    """With `empty`, sizes may be 0. With `races`, assignments are not ordered against reads."""

    def __init__(self, tf, seed, dtype="float64", steps=14, empty=True, races=True):
        self.tf, self.dtype, self.empty, self.seed = tf, dtype, empty, seed
        self.random, self.numbers = random.Random(seed), np.random.RandomState(seed)
        self.inputs, self.variables, self.depth = [], [], 0
        self.items = [self.source(self.shape()) for _ in range(2)]
        for _ in range(steps):
            self.grow()
        self.fetches = [tf.identity(item.tensor) for item in self.items[-3:] + self.random.sample(self.items, 2)]
        sources = [item.tensor for item in self.inputs + self.variables]
        if self.random.random() < 0.7:
            loss = tf.add_n([tf.reduce_sum(tf.sin(tensor)) for tensor in self.fetches])
            self.fetches += [tf.convert_to_tensor(g) for g in tf.gradients(loss, sources) if g is not None]
        with tf.control_dependencies(None if races else self.fetches):
            self.updates = [self.update(variable, races) for variable in self.variables]

    def feeds(self, run):
        """The first run has every changing size at 5."""
        numbers = np.random.RandomState([self.seed, run])
        sizes = {letter: numbers.choice([0, 1, 2, 3, 9, 20, 37][not self.empty :]) if run else 5 for letter in "nm"}
        return {
            item.tensor: numbers.normal(size=[sizes.get(size, size) for size in item.shape]).astype(self.dtype)
            for item in self.inputs
        }

    def results(self, session, runs):
        session.run([variable.tensor.initializer for variable in self.variables])
        values = []
        for run in range(runs):
            values += session.run([self.fetches, self.updates], self.feeds(run))[0]
        return values + session.run([variable.tensor for variable in self.variables])

    def size(self):
        roll = self.random.random()
        if roll < 0.25:
            return self.random.choice("nm")
        return 0 if roll > 0.97 and self.empty else self.random.choice(STATIC_SIZES)

    def shape(self):
        shape = tuple(self.size() for _ in range(self.random.choice([0, 1, 2, 2, 2, 3, 3, 4])))
        return shape if count(shape) <= MOST_ELEMENTS else shape[:2]

    def constant(self, shape):
        return self.tf.constant(self.numbers.normal(size=shape), self.dtype)

    def source(self, shape):
        tf, is_static = self.tf, not any(isinstance(size, str) for size in shape)
        if is_static and self.random.random() < 0.2:
            return Item(self.constant(shape), shape)
        with tf.init_scope():
            if is_static and self.random.random() < 0.6:
                item = Item(tf.Variable(self.constant(shape), use_resource=True), shape)
                self.variables.append(item)
            else:
                item = Item(tf.placeholder(self.dtype, [None if isinstance(n, str) else n for n in shape]), shape)
                self.inputs.append(item)
        return item

    def like(self, shape, broadcasts=False):
        if broadcasts and self.random.random() < 0.4:
            shape = tuple(self.random.choice([size, 1]) for size in shape)[self.random.randint(0, len(shape)) :]
        alike = [item for item in self.items if item.shape == shape]
        return (self.random.choice(alike) if alike and self.random.random() < 0.85 else self.source(shape)).tensor

    def update(self, variable, races):
        tf, kind = self.tf, self.random.randrange(4)
        alike = [item.tensor for item in self.items if item.shape == variable.shape and races]
        value = self.random.choice(alike) if alike else tf.sin(variable.tensor)
        if kind == 0 and variable.shape and variable.shape[0] and count(variable.shape):
            rows = self.numbers.randint(variable.shape[0], size=3)
            return tf.scatter_add(variable.tensor, rows, tf.gather(value, rows[::-1].copy())).op
        return [tf.assign, tf.assign_sub, tf.assign, lambda *_: tf.constant(0)][kind](variable.tensor, value).op

    def grow(self):
        while True:
            item = self.random.choice(self.items[-4:] if self.random.random() < 0.8 else self.items)
            axis = self.random.randrange(len(item.shape)) if item.shape else None
            rule = self.random.choice(ANY_RANK if axis is None else ANY_RANK + WITH_AXIS)
            made = rule(self, self.tf, self.tf.identity(item.tensor), item.shape, axis)
            if made is not None and count(made[1]) <= MOST_ELEMENTS and len(made[1]) <= 5:
                self.items.append(Item(made[0], tuple(made[1])))
                return

    def nested(self, item):
        """Some ops in a branch or a loop, which end in a tensor of the shape of `item`."""
        outer, self.items = self.items, [*self.items, item]
        self.depth += 1
        for _ in range(self.random.randint(1, 3)):
            self.grow()
        last = self.items[-1]
        result = self.tf.tanh(item.tensor + (last.tensor if last.shape == item.shape else self.total(last.tensor)))
        self.items, self.depth = outer, self.depth - 1
        return self.tf.reshape(result, self.tf.shape(item.tensor))

    def total(self, x):
        return self.tf.reduce_sum(x) / (self.tf.cast(self.tf.size(x), self.dtype) + 1)


def unary(g, tf, x, shape, axis):
    functions = [tf.tanh, tf.sigmoid, tf.nn.relu, tf.negative, tf.abs, tf.sin, tf.nn.softplus, tf.erf, tf.nn.elu]
    functions += [lambda x: tf.exp(-x * x), lambda x: tf.log(1 + x * x), lambda x: tf.rsqrt(1 + x * x), lambda x: x / 2]
    return g.random.choice(functions)(x), shape


def binary(g, tf, x, shape, axis):
    functions = [tf.add, tf.subtract, lambda x, y: tf.sin(x) * y, lambda x, y: x / (1 + y * y)]
    functions += [lambda x, y: tf.maximum(x, y + 0.01234), lambda x, y: tf.minimum(y, x + 0.04321)]
    return g.random.choice(functions)(x, g.like(shape, broadcasts=True)), shape


def choose(g, tf, x, shape, axis):
    return tf.where(g.like(shape) > 0.1357, x, g.like(shape)), shape


def through_integers(g, tf, x, shape, axis):
    whole = tf.cast(tf.clip_by_value(x, -9, 9) * 7.31 + 0.123, g.random.choice(["int32", "int64"]))
    return x + tf.cast(g.random.choice([whole // 3, whole % 5, whole * whole - 7]), g.dtype) / 99, shape


def expand(g, tf, x, shape, axis):
    axis, size = g.random.randint(0, len(shape)), g.random.choice([1, 2, 3, 9])
    tiled = tf.tile(tf.expand_dims(x, axis), replaced([1] * (len(shape) + 1), axis, size))
    return tiled, (*shape[:axis], size, *shape[axis:])


def branch(g, tf, x, shape, axis):
    if g.depth < 2:
        sides = [lambda: g.nested(Item(x, shape)), g.random.choice([lambda: x, lambda: g.nested(Item(x, shape))])]
        return tf.cond(g.total(x) > 0.0123, *sides), shape
    return None


def loop(g, tf, x, shape, axis):
    if g.depth:
        return None
    trips = g.random.choice([0, 1, 3, tf.size(x) % 4])

    def body(i, a, b):
        return (i + 1, *g.random.sample([g.nested(Item(a, shape)), g.random.choice([a, b])], 2))

    anything = tf.TensorShape([None] * len(shape))
    _, a, b = tf.while_loop(
        lambda i, *_: i < trips, body, (0, x, tf.identity(g.like(shape))), (tf.TensorShape([]), anything, anything)
    )
    return tf.reshape(a - b / 2, tf.shape(x)), shape


def scan(g, tf, x, shape, axis):
    if not g.depth and count(shape) and not (g.empty and isinstance(shape[0], str)):
        first = tf.reduce_sum(x, 0) / 9

        def step(carry, row):
            result = g.nested(Item(carry + row, shape[1:]))
            result.set_shape(carry.shape)
            return result

        return tf.scan(step, x, first, reverse=g.random.random() < 0.3), shape
    return None


def reduce(g, tf, x, shape, axis):
    axes, keep = {axis, g.random.randrange(len(shape))}, g.random.random() < 0.5
    result = tf.reduce_sum(x, sorted(axes), keepdims=keep) / count([shape[a] or 1 for a in axes]) ** 0.5
    if g.random.random() < 0.3 and all(isinstance(size, int) and size for size in shape):
        ramp = 1e-3 * g.constant(shape)
        result = g.random.choice([tf.reduce_max, tf.reduce_min, tf.reduce_mean])(x + ramp, sorted(axes), keepdims=keep)
    return result, [1 if a in axes else size for a, size in enumerate(shape) if keep or a not in axes]


def normalize(g, tf, x, shape, axis):
    if not isinstance(shape[axis], int) or not shape[axis]:
        return None
    mean, variance = tf.nn.moments(x, [axis], keepdims=True)
    return g.random.choice([(x - mean) * tf.rsqrt(variance + 0.1), tf.nn.softmax(x, axis)]), shape


def transpose(g, tf, x, shape, axis):
    order = g.random.sample(range(len(shape)), len(shape))
    return tf.transpose(x, order), [shape[a] for a in order]


def merge_axes(g, tf, x, shape, axis):
    pair = shape[axis : axis + 2]
    if any(isinstance(size, str) for size in pair):
        return None
    size = count(pair)
    sizes = g.random.choice([[size]] + [[d, size // d] for d in range(1, size + 1) if size % d == 0])
    dynamic = tf.unstack(tf.shape(x), len(shape))
    return tf.reshape(x, [*dynamic[:axis], *sizes, *dynamic[axis + 2 :]]), (*shape[:axis], *sizes, *shape[axis + 2 :])


def cut(g, tf, x, shape, axis):
    size = shape[axis]
    if isinstance(size, str):
        return tf.reverse(x, [axis]), shape
    part = slice(g.random.choice([None, 1, size // 2]), g.random.choice([None, -1]), g.random.choice([1, 1, 2, -1, -3]))
    length = len(range(size)[part])
    return (x[(slice(None),) * axis + (part,)], replaced(shape, axis, length)) if length or g.empty else None


def join(g, tf, x, shape, axis):
    if isinstance(shape[axis], str):
        return tf.stack([x, g.like(shape)], axis), (*shape[:axis], 2, *shape[axis:])
    extra = g.random.choice([shape[axis], 1, 6])
    pieces = g.random.sample([x, g.like(replaced(shape, axis, extra))], 2)
    return tf.concat(pieces, axis), replaced(shape, axis, shape[axis] + extra)


def pad(g, tf, x, shape, axis):
    widths = [[0, 0] if isinstance(size, str) else [g.random.randrange(3), g.random.randrange(2)] for size in shape]
    return tf.pad(x, widths), [size if isinstance(size, str) else size + sum(w) for size, w in zip(shape, widths)]


def product(g, tf, x, shape, axis):
    if len(shape) < 2:
        return None
    flips, columns = [g.random.random() < 0.4 for _ in "ab"], g.size()
    rows, depth = shape[-2:][:: -1 if flips[0] else 1]
    other = shape[:-2] + (depth, columns)[:: -1 if flips[1] else 1]
    if count(other) > MOST_ELEMENTS:
        return None
    result = tf.matmul(x, g.like(other), transpose_a=flips[0], transpose_b=flips[1])
    return result / count([depth or 1]) ** 0.5, (*shape[:-2], rows, columns)


def dense(g, tf, x, shape, axis):
    columns = g.random.choice(STATIC_SIZES)
    result = tf.tensordot(x, g.like((shape[axis], columns)), [[axis], [0]]) / count([shape[axis] or 1]) ** 0.5
    return tf.tanh(result + g.like((columns,))), (*replaced(shape, axis), columns)


def look_up(g, tf, x, shape, axis):
    if isinstance(shape[axis], str) or not shape[axis] or (g.empty is False and 0 in shape):
        return None
    length = g.random.choice([1, 4, 11])
    indices = tf.cast(tf.abs(g.like((length,))) * 3.21 + 0.123, "int32") % shape[axis]
    return tf.gather(x, indices, axis=axis), replaced(shape, axis, length)


def add_segments(g, tf, x, shape, axis):
    segments = tf.cast(tf.abs(g.like(shape[:1])) * 3.21 + 0.123, "int32") % 4
    return tf.unsorted_segment_sum(x, segments, 4) / count([shape[0] or 1]) ** 0.5, (4, *shape[1:])


def accumulate(g, tf, x, shape, axis):
    flags = {name: g.random.random() < 0.5 for name in ("exclusive", "reverse")}
    return tf.cumsum(x, axis, **flags) / count([shape[axis] or 1]) ** 0.5, shape


def select_rows(g, tf, x, shape, axis):
    chosen = tf.boolean_mask(x, g.like(shape[:1]) > 0.2468)
    return tf.reduce_sum(tf.tanh(chosen), 0) / count([shape[0] or 1]) ** 0.5, shape[1:]


def largest(g, tf, x, shape, axis):
    if not all(isinstance(size, int) and size for size in shape):
        return None
    k = g.random.randint(1, shape[-1])
    return tf.nn.top_k(x + 1e-3 * g.constant(shape), k).values, (*shape[:-1], k)


def slide(g, tf, x, shape, axis):
    """A convolution or a pooling over the last three axes."""
    *batch, height, width, channels = (1, 1, 1, *shape)[-max(len(shape), 4) :]
    if len(batch) > 1 or not all(isinstance(size, int) and size for size in (height, width, channels)):
        return None
    x = tf.reshape(x, [tf.shape(x)[0] if len(shape) == 4 else 1, height, width, channels])
    taps, step = [g.random.randint(1, min(size, 3)) for size in (height, width)], g.random.choice([1, 1, 2])
    padding, strides = g.random.choice(["SAME", "VALID"]), [1, step, step, 1]
    sizes = [-(-(size - (n - 1) * (padding == "VALID")) // step) for size, n in zip((height, width), taps)]
    if g.random.random() < 0.3:
        ramp = 1e-3 * g.constant((height, width, channels))
        pool = g.random.choice([tf.nn.avg_pool, tf.nn.max_pool])
        return pool(x + ramp, [1, *taps, 1], strides, padding), (*batch, *sizes, channels)
    outputs = g.random.choice([1, 3, 8, 20])
    result = tf.nn.conv2d(x, g.like((*taps, channels, outputs)), strides, padding)
    return result / count([*taps, channels]) ** 0.5, (*batch, *sizes, outputs)


ANY_RANK = [unary, unary, binary, binary, binary, choose, through_integers, expand, branch, loop]
WITH_AXIS = [reduce, reduce, normalize, transpose, merge_axes, cut, join, pad, product, product, dense, dense]
WITH_AXIS += [look_up, add_segments, accumulate, select_rows, largest, slide, scan]
