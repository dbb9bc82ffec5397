import numpy as np
import pytest

import minigraph as tf
from minigraph.ir import Element, Type, sizes
from minigraph.ops import arrays
from minigraph.passes import Lower, Output, Prune, StepGraph, StepSignature
from support import assert_close, check_gradients, run

X = np.random.default_rng(0).normal(size=(2, 3, 4))

# Their sizes follow from the input's, so that they and their gradients are views and copies.
REGULAR = {
    "concat": lambda x: [tf.concat([x, x[:1] * 2], 0), tf.concat([x, x], -1)],
    "split": lambda x: [tf.split(x, 2, 2)[1], *tf.split(x, [1, -1], 0)],
    "stack": lambda x: [tf.stack([x, -x], 1), tf.unstack(x, 3, 1)[2]],
    "tile": lambda x: [tf.tile(x, [2, 1, 3]), tf.tile(x[:1], [tf.shape(x)[0], 1, 1]), tf.repeat(x, 2, 0)],
    "pad": lambda x: [tf.pad(x, [[1, 0], [2, 1], [0, 3]], mode) for mode in ("CONSTANT", "REFLECT", "SYMMETRIC")],
    "slice": lambda x: [tf.slice(x, [1, 0, 1], [-1, 2, 2]), x[1:, None, ::-2], x[-1, :, 1:3], x[:-1], x[7:]],
    "reshape": lambda x: [tf.reshape(x, [tf.shape(x)[0], -1]), tf.squeeze(x[:, :1], 1), tf.transpose(x, [1, 2, 0])],
    "reorder": lambda x: [tf.reverse(x, [0, 2]), tf.roll(x, [1, -1], [0, 2])],
    "blocks": lambda x: [tf.space_to_batch_nd(x, [2], [[1, 0]]), tf.depth_to_space(x[None], 2)],
}
IRREGULAR = {
    "fill": lambda x: [tf.fill([2], x[0, 0, 0]), tf.broadcast_to(x[:, :1], [3, 2, 5, 4]), tf.ensure_shape(x, X.shape)],
    "gather": lambda x: [
        tf.gather(x, [[1, 1], [0, 1]]),
        tf.gather(x, [3, 3, 0], axis=-1),
        tf.gather(x, [[0, 1], [3, 3]], axis=2, batch_dims=1),
        tf.gather(tf.concat([x, x * 2], 0), [3, 0, 3]),
        tf.gather(tf.concat([x, x * 2], 2), [1]),
    ],
    "gather_nd": lambda x: [tf.gather_nd(x, rows) for rows in ([[1], [1]], [[0, 2], [0, 2]], [1, 2, 3])],
    "scatter": lambda x: [
        tf.scatter_nd([[2], [2]], x, [3, 3, 4]),
        tf.tensor_scatter_nd_update(x, [[1, 0]], x[0, :1]),
        tf.tensor_scatter_nd_add(x, [[1], [1]], x),
        tf.tensor_scatter_nd_sub(x, [[1], [0]], x),
    ],
    "partition": lambda x: [*tf.dynamic_partition(x, [[0, 1, 0], [1, 1, 0]], 2), tf.dynamic_stitch([[2, 0]], [x])],
    "where": lambda x: [tf.where([True, False], x, x * x), tf.where_v2(x > 0, x[0], x[0, 0, 0]), x[x > 0]],
    "sort": lambda x: [tf.sort(x, 1), arrays.top_k(x, 2).values, tf.reverse_sequence(x, [3, 2], 2)],
    "diagonals": lambda x: [
        tf.diag(x[0]),
        tf.diag_part(x[0, :, :3]),
        tf.matrix_diag(x, k=(-1, 1)),
        tf.matrix_diag_part(x, k=(-1, 2)),
        tf.matrix_set_diag(x, x[:, :, 0] * 2),
        tf.matrix_band_part(x, 0, 1),
    ],
}


@pytest.mark.parametrize("static", [True, False])
@pytest.mark.parametrize("name", REGULAR | IRREGULAR)
def test_gradients_match_differences(name, static):
    check_gradients((REGULAR | IRREGULAR)[name], X, order=2, static=static)


@pytest.mark.parametrize("name", REGULAR)
def test_regular_gradients_lower_to_views_and_copies(name):
    x = tf.placeholder(tf.float64, [None, 3, 4])
    outputs = REGULAR[name](x)
    gradients = tf.gradients(outputs, x, outputs)
    signature = StepSignature({Output.of(x): Type(Element.F64, (sizes.symbol("n"), 3, 4))}, hints={"n": 5})
    program = Lower()(Prune()(StepGraph.of(x.graph, gradients, [x])), signature)
    assert not {node.primitive.name for node in program.body.walk()} & {"define_size", "gather", "scatter"}
    assert program.body.results[0].shape == (sizes.symbol("n"), 3, 4)


def test_a_start_that_depends_on_data_is_a_view():
    x, start = tf.placeholder(tf.float32, [5, 3]), tf.placeholder(tf.int32, [])
    outputs = [x[start], tf.slice(x, [start, 0], [2, 3])]
    (gradient,) = tf.gradients(outputs, x)
    signature = StepSignature({Output.of(x): Type(Element.F32, (5, 3)), Output.of(start): Type(Element.I32)})
    program = Lower()(Prune()(StepGraph.of(x.graph, [*outputs, gradient], [x, start])), signature)
    assert not {node.primitive.name for node in program.body.walk()} & {"gather", "scatter"}
    assert_close(run(gradient, {x: np.zeros((5, 3)), start: 3})[:, 0], [0, 0, 0, 2, 1])


def test_which_gradients_are_sparse():
    x, y = tf.zeros([3, 2]), tf.zeros([1, 2])
    sparse = [tf.gather(x, [0]), tf.gather_nd(x, [[0]]), tf.gather(tf.concat([y, x], 0), [0, 2])]
    dense = [tf.gather(x, [0], axis=1), tf.boolean_mask(x, [True, False, True]), tf.repeat(x, [1, 0, 2], 0)]
    assert all(isinstance(tf.gradients(output, x)[0], tf.IndexedSlices) for output in sparse)
    assert all(isinstance(tf.gradients(output, x)[0], tf.Tensor) for output in dense)
