"""Values, against NumPy, with static and with unknown sizes."""

import numpy as np
import pytest

import minigraph as tf
from minigraph.ops import arrays
from support import assert_close, run, run_fed

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2, 3, 4)).astype(np.float32)
M = X[0]
TWO = np.int32(2)
ROWS = np.array([2, 0, 1, 2], np.int32)
WORDS = np.array([b"b", b"a", b"b"], object)


@pytest.fixture(params=[True, False], ids=["static", "unknown"])
def agree(request):
    """Checks the pairs of a tensor and its expected value that `pairs` makes of placeholders."""

    def check(pairs, *inputs):
        expected = []

        def tensors(*placeholders):
            found, wanted = zip(*pairs(*placeholders))
            expected.extend(wanted)
            return list(found)

        for found, wanted in zip(run_fed(tensors, *inputs, static=request.param), expected, strict=True):
            assert_close(found, wanted)

    return check


def test_measuring_and_filling(agree):
    agree(
        lambda x, n: [
            (tf.shape(x), X.shape),
            (tf.shape_n([x, x[0]])[1], M.shape),
            (tf.size(x), 24),
            (tf.rank(x), 3),
            (tf.ensure_shape(x, [2, None, 4]), X),
            (tf.broadcast_dynamic_shape(tf.shape(x), [5, 1, 3, 1]), [5, 2, 3, 4]),
            (tf.zeros([n, 3]), np.zeros((2, 3))),
            (tf.ones([40, 40], tf.int8), np.ones((40, 40))),
            (tf.fill([n], x[0, 0, 0]), [X[0, 0, 0]] * 2),
            (tf.zeros_like(x, tf.int32), np.zeros(X.shape)),
            (tf.ones_like(x), np.ones(X.shape)),
            (tf.eye(n, 3, [1]), np.eye(2, 3)[None]),
        ],
        X,
        TWO,
    )


def test_reshaping(agree):
    agree(
        lambda x, n, empty: [
            (tf.reshape(x, [tf.shape(x)[0], -1]), X.reshape(2, 12)),
            (tf.reshape(x, [n - 3, 6]), X.reshape(4, 6)),
            (tf.reshape(x, [n, -1]), X.reshape(2, 12)),
            (tf.reshape(empty, [-1, 3]), np.zeros((0, 3))),
            (tf.expand_dims(x, -2), X[:, :, None]),
            (tf.squeeze(x[:1, :, :1]), X[0, :, 0]),
            (tf.transpose(x), X.T),
            (tf.transpose(x, [n, 0, 1]), X.transpose(2, 0, 1)),
            (tf.matrix_transpose(x), X.swapaxes(1, 2)),
            (tf.broadcast_to(x[0, :, :1], [n, 3, 5]), np.broadcast_to(M[:, :1], (2, 3, 5))),
        ],
        X,
        TWO,
        np.zeros((0, 6)),
    )


def test_joining_and_splitting(agree):
    agree(
        lambda x, n: [
            (tf.concat([x, x[:, :1], x[:, :0]], -2), np.concatenate([X, X[:, :1]], 1)),
            *zip(tf.split(x, 2, 2), np.split(X, 2, 2)),
            *zip(tf.split(x, [1, n - 3, n], 2), np.split(X, [1, 2], 2)),
            (tf.stack([x, -x], 2), np.stack([X, -X], 2)),
            *zip(tf.unstack(x, 3, 1), X.swapaxes(0, 1)),
            (tf.convert_to_tensor([(n, 1), [3, 4]]), [[2, 1], [3, 4]]),
            (tf.convert_to_tensor(tf.IndexedSlices(x, [1, 1], tf.shape(x))), [0 * M, X.sum(0)]),
        ],
        X,
        TWO,
    )


def test_padding_repeating_and_reordering(agree):
    agree(
        lambda m, n, rows: [
            (tf.pad(m, [[1, 0], [n, 3]], constant_values=7), np.pad(M, [[1, 0], [2, 3]], constant_values=7)),
            (tf.pad(m, [[2, 0], [n, 3]], "reflect"), np.pad(M, [[2, 0], [2, 3]], "reflect")),
            (tf.pad(m, [[3, 1], [0, 4]], "SYMMETRIC"), np.pad(M, [[3, 1], [0, 4]], "symmetric")),
            (tf.tile(m, [n, 3]), np.tile(M, [2, 3])),
            (tf.tile(m, [0, 1]), np.zeros((0, 4))),
            (tf.repeat(m, n), M.repeat(2)),
            (tf.repeat(m, rows, 1), M.repeat(ROWS, 1)),
            *zip(tf.meshgrid(m[0], m[:, 0], m[0, :2]), np.meshgrid(M[0], M[:, 0], M[0, :2])),
            (tf.reverse(m, [-1]), M[:, ::-1]),
            (tf.reverse_sequence(m, [2, 0, 4], 1), [M[0, [1, 0, 2, 3]], M[1], M[2, ::-1]]),
            (tf.roll(m, [-n, 5, 1], [0, 1, 1]), np.roll(M, [-2, 6], [0, 1])),
            (tf.invert_permutation(rows[:3]), [1, 2, 0]),
        ],
        M,
        TWO,
        ROWS,
    )


def test_indexing(agree):
    def keys(n):
        whole = slice(None)
        return [-1, (..., None, n), (whole, -n), (None, 1, slice(n, 0, -1)), (..., slice(-n, n + 9)), (), (1, 2, 3)]

    agree(
        lambda x, n: [
            *((x[key], X[plain]) for key, plain in zip(keys(n), keys(2))),
            (x[tf.cast(n, tf.int64) - 1, 1:], X[1, 1:]),
            (x[:, ::-n], X[:, ::-2]),
            (x[x > 0], X[X > 0]),
            (tf.slice(x, [0, 1, n], [-1, n - 3, 1]), X[:, 1:, 2:3]),
        ],
        X,
        TWO,
    )


@pytest.mark.parametrize("size", [0, 1, 4])
def test_every_kind_of_range_matches_numpy(size):
    bounds = [None, -6, -2, 0, 1, 6]
    keys = [slice(start, stop, step) for start in bounds for stop in bounds for step in (1, 3, -1, -2)]
    values = np.arange(size, dtype=np.float32)
    found = run_fed(
        lambda x: tf.concat([tf.pad(x[key], [[1, 0]], constant_values=-1) for key in keys], 0), values, static=False
    )
    assert_close(found, np.concatenate([[-1, *values[key]] for key in keys]))


def test_bounds_that_depend_on_data_need_one_compilation():
    x, start, stop = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    parts = [x[start:stop], x[start:stop:-2]]
    values = np.arange(5)
    with tf.Session() as session:
        for first in range(-7, 8):
            for last in range(-7, 8):
                forward, backward = session.run(parts, {x: values, start: first, stop: last})
                assert_close(forward, values[first:last])
                assert_close(backward, values[first:last:-2])
        assert session.compile_count <= 1


def test_gathering_and_scattering(agree):
    pairs = np.array([[0, 1], [3, 2]])
    agree(
        lambda x, rows: [
            (tf.gather(x[0], rows), M[ROWS]),
            (tf.gather(x, rows[:0], axis=1), X[:, :0]),
            (tf.gather(x, pairs, axis=-1), X[..., pairs]),
            (tf.gather(x, pairs, axis=2, batch_dims=1), [X[0][:, [0, 1]], X[1][:, [3, 2]]]),
            (tf.batch_gather(x, [[2], [0]]), [X[0, [2]], X[1, [0]]]),
            (tf.gather_nd(x, [[0, 1], [1, 2]]), X[[0, 1], [1, 2]]),
            (tf.gather_nd(x, [[2, 3], [0, 1]], batch_dims=1), [X[0, 2, 3], X[1, 0, 1]]),
            (tf.scatter_nd(rows[:, None], [1, 2, 4, 8], [4]), [2, 4, 9, 0]),
            (tf.tensor_scatter_nd_update(rows, [[1], [3]], [7, 8]), [2, 7, 1, 8]),
            (tf.tensor_scatter_nd_add(rows, [[1], [1]], [7, 8]), [2, 15, 1, 2]),
            (tf.tensor_scatter_nd_sub(rows, [[0]], [7]), [-5, 0, 1, 2]),
            *zip(tf.dynamic_partition([5, 6, 7, 8], rows, 4), [[6], [7], [5, 8], []]),
            (tf.dynamic_stitch([rows, 4], [[5, 6, 7, 8], 9]), [6, 7, 8, 0, 9]),
        ],
        X,
        ROWS,
    )


def test_selecting(agree):
    agree(
        lambda m, rows: [
            (tf.where(m > 0), np.argwhere(M > 0)),
            (tf.where(rows), [[0], [2], [3]]),
            (tf.where(m > 0, m, -m), abs(M)),
            (tf.where(rows[:3] > 0, m, -m), [M[0], -M[1], M[2]]),
            (tf.where_v2(rows > 0, m, 0.0), M * (ROWS > 0)),
            (tf.boolean_mask(m, rows > 0, axis=1), M[:, ROWS > 0]),
            (tf.sequence_mask(rows), np.arange(2) < ROWS[:, None]),
            (tf.sequence_mask(rows[:0]), np.zeros((0, 0))),
            (tf.one_hot(rows - 1, 2), [[0, 1], [0, 0], [1, 0], [0, 1]]),
            (tf.one_hot(rows, rows[0], 5, 3, axis=0), [[3, 5, 3, 3], [3, 3, 5, 3]]),
            *zip(tf.unique_with_counts(rows), [[2, 0, 1], [0, 1, 2, 0], [2, 1, 1]]),
            *zip(tf.unique(rows[:0]), [[], []]),
            *zip(tf.setdiff1d(rows, [0, 9]), [[2, 1, 2], [0, 2, 3]]),
        ],
        M,
        ROWS,
    )


def test_sorting(agree):
    extremes = np.array([3, -(2**31), 2**31 - 1, 3], np.int32)
    agree(
        lambda x, rows, ends: [
            (tf.sort(x, 1), np.sort(X, 1)),
            (tf.argsort(x, 0, "DESCENDING"), np.argsort(-X, 0)),
            (tf.sort(ends), np.sort(extremes)),
            (tf.argsort(ends), [1, 0, 3, 2]),
            *zip(arrays.top_k(rows, 3), [[2, 2, 1], [0, 3, 2]]),
            (arrays.top_k(x).indices, X.argmax(-1)[..., None]),
            (arrays.in_top_k([[1.0, 1, 0], [0, 1, 2], [0, 2, np.nan], [0, 1, 2]], rows + 1, 2), [0, 1, 0, 0]),
            (tf.searchsorted(tf.sort(rows), [-1, 2, 3]), [0, 2, 4]),
            (tf.searchsorted(tf.sort(x), x, "right"), X.argsort().argsort() + 1),
            (tf.searchsorted(rows[:0], [1]), [0]),
        ],
        X,
        ROWS,
        extremes,
    )


def test_diagonals(agree):
    band = [[*M.diagonal(1)], [*M.diagonal()], [*M.diagonal(-1), 9]]
    agree(
        lambda m: [
            (tf.diag(m), np.diag(M.ravel()).reshape(3, 4, 3, 4)),
            (tf.diag_part(tf.diag(m)), M),
            (tf.matrix_diag(m), [np.diag(row) for row in M]),
            (tf.matrix_diag(m[0], k=-2), np.diag(M[0], -2)),
            (tf.matrix_diag_part(m, k=2), M.diagonal(2)),
            (tf.matrix_diag_part(tf.transpose(m)), M.diagonal()),
            (tf.matrix_diag_part(m, k=(-1, 1), padding_value=9), band),
            (tf.matrix_set_diag(0 * m, np.float32(band), k=(-1, 1)), np.triu(np.tril(M, 1), -1)),
            (tf.matrix_set_diag(m, [0, 0, 0]), M * (1 - np.eye(3, 4))),
            (tf.matrix_band_part(m, -1, 1), np.tril(M, 1)),
        ],
        M,
    )


def test_blocks(agree):
    images = RANDOM.normal(size=(2, 4, 6, 3))
    corners = [images[:, row::2, column::2] for row in (0, 1) for column in (0, 1)]
    deep, margins = np.concatenate(corners, 3), [[1, 1], [0, 3]]
    agree(
        lambda x: [
            (tf.space_to_depth(x, 2), deep),
            (tf.space_to_depth(tf.transpose(x, [0, 3, 1, 2]), 2, data_format="NCHW"), deep.transpose(0, 3, 1, 2)),
            (tf.depth_to_space(tf.space_to_depth(x, 2), 2), images),
            (tf.space_to_batch(x, [[0, 0], [0, 0]], 2), np.concatenate(corners)),
            (tf.batch_to_space_nd(tf.space_to_batch_nd(x, [2, 3], margins), [2, 3], margins), images),
            *zip(tf.required_space_to_batch_paddings([5], [4], [[1, 0]]), [[[1, 2]], [[0, 2]]]),
        ],
        images,
    )


def test_strings_move(agree):
    agree(
        lambda words: [
            (tf.concat([words[::-1], ["c"]], 0), [b"b", b"a", b"b", b"c"]),
            (tf.pad(words[:1], [[1, 0]]), [b"", b"b"]),
            (tf.tile(tf.gather(words, [1]), [2]), [b"a", b"a"]),
            (tf.where([True, False, False], words, tf.zeros_like(words)), [b"b", b"", b""]),
            (tf.scatter_nd([[2], [0]], words[:2], [3]), [b"a", b"", b"b"]),
            (tf.one_hot(1, 2, "on", "off"), [b"off", b"on"]),
            *zip(tf.unique(words), [[b"b", b"a"], [0, 1, 0]]),
            (tf.setdiff1d(words, ["b"]).out, [b"a"]),
        ],
        WORDS,
    )


@pytest.mark.parametrize("use_resource", [False, True])
def test_variables_are_tensors_here(use_resource):
    v = tf.Variable([1.0, 2.0], use_resource=use_resource)
    packed, gathered, sliced = run([tf.convert_to_tensor([v, v]), tf.gather(v, [1]), v[::-1]])
    assert_close(packed, [[1, 2], [1, 2]])
    assert_close(gathered, [2])
    assert_close(sliced, [2, 1])
    assert_close(run(v[1:].assign([5.0])), [1, 5])


def test_squeezing_sizes_that_depend_on_data():
    mask, batch = tf.placeholder(tf.bool, [None]), tf.placeholder(tf.int32, [])
    positions, blank = tf.squeeze(tf.where(mask)), tf.squeeze(tf.zeros([batch, 1, 3]))
    with tf.Session() as session:
        assert_close(session.run(positions, {mask: [True, False, True]}), [0, 2])
        assert_close(session.run(positions, {mask: [False]}), [])
        assert [session.run(blank, {batch: size}).shape for size in (2, 1)] == [(2, 3), (3,)]
        with pytest.raises(tf.errors.UnimplementedError, match="Name the axes"):
            session.run(positions, {mask: [True, False]})


def test_one_program_serves_every_batch_size():
    x = tf.placeholder(tf.float32, [None, 4])
    keys = tf.round(x[:, 0])
    cases = [
        (x[1:] - x[:-1], lambda x: np.diff(x, axis=0)),
        (x[-2::-2], lambda x: x[-2::-2]),
        (tf.gradients(x[2:], x)[0], lambda x: np.ones_like(x) * (np.arange(len(x)) >= 2)[:, None]),
        (tf.roll(x, -4, 0), lambda x: np.roll(x, -4, 0)),
        (tf.tile(x, [2, 1]), lambda x: np.tile(x, [2, 1])),
        (tf.gather(x, [3, 0], axis=1), lambda x: x[:, [3, 0]]),
        (tf.sort(x, 0), lambda x: np.sort(x, 0)),
        (tf.matrix_diag_part(x), np.diagonal),
        (tf.matrix_set_diag(x, 0 * tf.matrix_diag_part(x)), lambda x: x * (1 - np.eye(len(x), 4))),
        (tf.sort(tf.unique(keys).y), lambda x: np.unique(x[:, 0].round())),
        (tf.searchsorted(tf.sort(keys), [0.5]), lambda x: [np.sum(x[:, 0].round() < 0.5)]),
        (x[keys > 0], lambda x: x[x[:, 0].round() > 0]),
    ]
    with tf.Session() as session:
        for size in (5, 6, 3, 2, 1, 0):
            values = X.reshape(6, 4)[:size]
            for found, (_, expected) in zip(session.run([tensor for tensor, _ in cases], {x: values}), cases):
                assert_close(found, expected(values))
        assert session.compile_count <= 2


@pytest.mark.parametrize("lengths", [[1, 0, 2, 1, 3, 1, 1, 1], [1, 0, 2, -1, 3, 1, 1, 0]])
def test_splitting_into_many_pieces_whose_sizes_are_fed(lengths):
    pieces = run_fed(tf.split, np.arange(10), np.int32(lengths))
    assert [len(piece) for piece in pieces] == [2 if length < 0 else length for length in lengths]
    assert np.concatenate(pieces).tolist() == list(range(10))


@pytest.mark.parametrize("lengths", [[-1, -1, 4], [-2, 2, 4], [1, 1, 1], [3, 3, -1]])
def test_fed_sizes_of_a_split_must_fit(lengths):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"only be one -1|must either match"):
        run_fed(tf.split, np.arange(4), np.int32(lengths))


def test_slices_of_slices_whose_bounds_are_fed():
    def trimmed(x, ends):
        for _ in range(6):
            x = x[ends[0] : ends[1]]
        return tf.squeeze(x)

    assert run_fed(trimmed, np.arange(13), np.int32([1, -1])).tolist() == 6
