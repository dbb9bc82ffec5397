"""Products of matrices and tensors."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, check_gradients, run, run_fed


def normal(*shapes):
    random = np.random.default_rng(0)
    return [random.normal(size=shape) for shape in shapes]


def every_transpose(x, y):
    flip = tf.linalg.matrix_transpose
    return [
        tf.matmul(x, y),
        tf.matmul(flip(x), y, transpose_a=True),
        tf.matmul(x, flip(y), adjoint_b=True),
        tf.matmul(flip(x), flip(y), True, True),
    ]


@pytest.mark.parametrize("static", [True, False])
@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 3), (3, 4)],
        [(5, 2, 3), (5, 3, 4)],
        [(5, 2, 3), (3, 4)],
        [(2, 3), (2, 5, 3, 4)],
        [(2, 1, 2, 3), (3, 3, 1)],
        [(2, 0), (0, 3)],
        [(0, 2, 3), (1, 3, 2)],
    ],
)
def test_matmul(shapes, static):
    x, y = normal(*shapes)
    assert_close(run_fed(every_transpose, x, y, static=static), [x @ y] * 4)
    check_gradients(every_transpose, x, y, static=static)


def test_matmul_of_other_types_and_unknown_ranks():
    x, y = tf.placeholder(tf.int32), tf.placeholder(tf.float16, [1, 2])
    a = np.arange(8).reshape(2, 2, 2)
    found = run([x @ x, tf.raw_ops.BatchMatMul(x=x, y=x), y @ [[1], [2]]], {x: a, y: [[3, 4]]})
    assert [each.tolist() for each in found] == [(a @ a).tolist()] * 2 + [[[11]]]
    unranked = tf.placeholder_with_default
    check_gradients(lambda x, y: unranked(x, None) @ unranked(y, None), *normal((2, 3), (2, 3, 2)), order=2)


def test_sizes_that_do_not_fit_are_found_when_running():
    with pytest.raises(tf.errors.InvalidArgumentError, match="Matrix size-incompatible"):
        run_fed(tf.matmul, *normal((2, 1), (3, 2)), static=False)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [(2, 3), (3, 4)]),
        ("bhqd, bhkd -> bhqk", [(2, 2, 3, 4), (2, 2, 1, 4)]),
        ("i,j->ji", [(2,), (3,)]),
        ("ij,ij->", [(2, 3), (2, 3)]),
        ("ijk,lj->i", [(2, 3, 2), (4, 3)]),
        ("ii", [(3, 3)]),
        ("iji,j->ij", [(2, 3, 2), (3,)]),
        ("ab,bc,cd,->da", [(2, 3), (3, 2), (2, 4), ()]),
        ("...ij,...jk->...ik", [(2, 1, 2, 3), (3, 3, 2)]),
        ("i...j,j...->...i", [(2, 1, 3, 2), (2, 4, 1)]),
        ("...i,ij", [(2, 2, 3), (3, 2)]),
        ("...ik->...i", [(2, 2, 3)]),
    ],
)
def test_einsum(equation, shapes):
    operands = normal(*shapes)
    assert_close(run_fed(lambda *xs: tf.einsum(equation, *xs), *operands, static=False), np.einsum(equation, *operands))
    check_gradients(lambda *xs: tf.einsum(equation, *xs), *operands, order=2)
    check_gradients(lambda *xs: tf.einsum(equation, *(tf.placeholder_with_default(x, None) for x in xs)), *operands)


def test_tensordot_matvec_trace_and_cross():
    a, b = normal((2, 3, 4), (4, 3, 3))
    choices = [0, 1, [[2, 1], [0, -1]], (-2, 1)]
    *dots, fed, unranked, vector, trace, cross = run_fed(
        lambda a, b, axes: [
            *(tf.tensordot(a, b, each) for each in choices),
            tf.tensordot(a, b, axes),
            tf.tensordot(tf.placeholder_with_default(a, None), b, 1),
            tf.linalg.matvec(a, b[0, 0], transpose_a=True),
            tf.trace(b),
            tf.cross(b[0], b[1]),
        ],
        a,
        b,
        choices[2],
    )
    for actual, axes in zip([*dots, fed, unranked], [*choices, choices[2], 1]):
        assert_close(actual, np.tensordot(a, b, axes))
    assert_close(vector, b[0, 0] @ a)
    assert_close(trace, np.einsum("bii", b))
    assert_close(cross, np.cross(b[0], b[1]))
    check_gradients(lambda a, b: [tf.tensordot(a, b, 1), tf.cross(b[0], b[1]), tf.trace(a)], a, b)


def test_static_shapes():
    x, w = tf.placeholder(tf.float32, [None, 1, 2, 3]), tf.ones([5, 3, 4])
    made = [x @ w, tf.einsum("...j,jk", x, w[0]), tf.tensordot(x, w, [3, 1]), *tf.gradients(x @ w[0], [x, w])]
    expected = [[None, 5, 2, 4], [None, 1, 2, 4], [None, 1, 2, 5, 4], [None, 1, 2, 3], [5, 3, 4]]
    assert [tensor.shape.as_list() for tensor in made] == expected


@pytest.mark.parametrize(
    "build",
    [
        lambda x: tf.matmul(x, x),
        lambda x: tf.matmul(x, x[0]),
        lambda x: tf.matmul(x, x, transpose_a=True, adjoint_a=True),
        lambda x: tf.tensordot(x, x, 3),
        lambda x: tf.tensordot(x, x, [[0, 0], [0, 1]]),
        lambda x: tf.tensordot(x, x, [[0], [0, 1]]),
        lambda x: tf.einsum("ij,jk", x, x),
        lambda x: tf.einsum("ij,jk", x),
        lambda x: tf.einsum("ij->k", x),
        lambda x: tf.einsum("i", x),
        lambda x: tf.einsum("ii", x),
        lambda x: tf.einsum("i..j", x),
    ],
)
def test_errors_while_building(build):
    with pytest.raises(ValueError):
        build(tf.ones([2, 3]))
