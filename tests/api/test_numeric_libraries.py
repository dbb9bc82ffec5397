"""What the recorded cases of `sparse`, `image`, `linalg`, `random` and `distributions` cannot show."""

import io
import sys

import numpy as np
import pytest
import scipy.stats
from PIL import Image

import minigraph as tf
from support import assert_close, check_gradients, run

RANDOM = np.random.default_rng(0)
ENTRIES = tf.SparseTensorValue([[2, 0], [0, 1], [2, 1]], [1.0, 2.0, 3.0], [3, 2])


@pytest.mark.parametrize("shape", [None, [None, 2], [3, 2]])
def test_sparse_tensors_are_fed_and_fetched(shape):
    a = tf.sparse_placeholder(tf.float32, shape)
    product = tf.sparse_tensor_dense_matmul(a, [[1.0], [10.0]])
    with tf.Session() as session:
        for fed in (ENTRIES, tuple(ENTRIES)):
            found = session.run({"a": a, "product": product}, {a: fed})
            assert isinstance(found["a"], tf.SparseTensorValue)
            assert [part.tolist() for part in found["a"]] == list(ENTRIES)
            assert found["product"].tolist() == [[20], [0], [31]]


def test_a_sparse_product_neither_calls_python_nor_compiles_for_each_size():
    a = tf.sparse_placeholder(tf.float32)
    product = tf.sparse.matmul(a, np.ones([2, 8], "f"))
    with tf.Session() as session:
        for count in (1, 2, 3, 0):
            fed = np.reshape(ENTRIES.indices[:count], [-1, 2]), ENTRIES.values[:count], [3 + count, 2]
            assert session.run(product, {a: fed}).sum() == 8 * sum(ENTRIES.values[:count])
        assert not session.explain(product, {a: ENTRIES}).host_calls


def test_sorting_entries_does_not_overflow():
    huge = tf.SparseTensor([[2**62, 1], [5, 2**62], [5, 3]], [1, 2, 3], [2**62 + 1] * 2)
    assert run(tf.sparse.reorder(huge).values).tolist() == [3, 2, 1]


def test_libraries_run_eagerly():
    with tf.eager_mode():
        sparse = tf.sparse.reorder(tf.SparseTensor(*ENTRIES))
        assert tf.sparse.to_dense(sparse * 2).numpy().tolist() == [[0, 4], [0, 0], [2, 6]]
        assert tf.image.resize(tf.ones([2, 2, 1]), [3, 4]).numpy().shape == (3, 4, 1)
        assert tf.image.central_crop(tf.ones([4, 4, 1]), 0.5).numpy().shape == (2, 2, 1)
        assert_close(tf.linalg.inv([[2.0]]).numpy(), [[0.5]])
        assert_close(tf.abs(tf.signal.rfft([1.0, 1.0]) * 1j).numpy(), [2, 0])
        assert tf.distributions.Categorical([0.0, -np.inf]).sample(2).numpy().tolist() == [0, 0]


def test_only_the_matrix_with_a_nan_has_nan_factors():
    matrices = np.array([[[np.nan, 1], [1, 2]], [[1, 0], [0, 2]]])
    assert_close(run(tf.linalg.eigh(matrices)[0]), [[np.nan] * 2, [1, 2]])
    assert_close(run(tf.svd(matrices)[0]), [[np.nan] * 2, [2, 1]])


@pytest.mark.parametrize("row", [-1, 2])
def test_crossing_rejects_a_row_out_of_range(row):
    with pytest.raises(tf.errors.InvalidArgumentError, match="is not in"):
        run(tf.sparse.cross([tf.SparseTensor([[row, 0]], ["a"], [2, 2])]).values)


def shifted(a):
    return a + 3 * np.eye(3)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda a: tf.cholesky(tf.matmul(shifted(a), shifted(a), True)), [(3, 3)]),
        (lambda a, b: [tf.linalg.inv(shifted(a), True), tf.linalg.solve(shifted(a), b)], [(3, 3), (3, 2)]),
        (lambda a: [tf.linalg.slogdet(a)[1], tf.linalg.expm(a / 2), tf.linalg.sqrtm(shifted(a))], [(3, 3)]),
        (lambda a: [x * x for x in (*tf.linalg.eigh(a), *tf.svd(a[:2]), *tf.qr(a[:, :2]))], [(3, 3)]),
        (lambda v, b: tf.sparse.matmul(tf.SparseTensor(ENTRIES.indices, v, [3, 2]), b), [(3,), (2, 2)]),
        (lambda x: tf.image.resize_nearest_neighbor(x, [5, 6]), [(1, 2, 3, 1)]),
        (lambda x: tf.image.extract_patches(x, [1, 2, 2, 1], [1, 2, 1, 1], [1] * 4, "SAME"), [(1, 3, 3, 2)]),
        (lambda x: tf.abs(tf.signal.rfft(x, [4])), [(2, 5)]),
    ],
)
def test_second_derivatives(function, shapes):
    arrays = [np.random.default_rng(1).normal(size=shape) for shape in shapes]
    check_gradients(function, *arrays, order=2, static=False, tolerance=1e-5)


def test_gamma_and_poisson_numbers_follow_their_laws():
    alphas, rates = tf.constant([0.2, 1.0, 7.5], tf.float64), np.array([0.0, 0.5, 9.9, 10.0, 400.0])
    draws = tf.random.gamma([4000], alphas, 2.0, tf.float64, seed=1)
    gammas, slopes, counts = run([draws, tf.gradients(draws, alphas)[0], tf.random.poisson(rates, [4000], seed=1)])
    for column, alpha in zip(gammas.T, [0.2, 1.0, 7.5]):
        assert scipy.stats.kstest(column, scipy.stats.gamma(alpha, scale=0.5).cdf).pvalue > 0.001
    assert_close(slopes / 4000, [0.5] * 3, 0.03)
    for column, rate in zip(counts.T, rates):
        points = np.arange(600)
        assert abs((column[:, None] <= points).mean(0) - scipy.stats.poisson(rate).cdf(points)).max() < 0.03


def test_samples_have_the_stated_moments():
    d = tf.contrib.distributions
    distributions = [
        d.Beta([2.0, 0.5], 3.0),
        d.StudentT(9.0, [1.0, 2.0], 0.5),
        d.Multinomial([3.0, 5.0], probs=[0.2, 0.3, 0.5]),
        d.DirichletMultinomial(4.0, [1.0, 2.0]),
        d.Binomial(6.0, probs=[0.1, 0.7]),
        d.MultivariateNormalTriL([1.0, 2.0], [[1.0, 0.0], [0.5, 0.5]]),
        d.MixtureSameFamily(d.Categorical([0.0, 1.0]), d.Normal([-1.0, 1.0], 0.5)),
    ]
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        for draws, mean, stddev in session.run([(x.sample(4000, 1), x.mean(), x.stddev()) for x in distributions]):
            assert np.all(abs(draws.mean(0) - mean) < 0.07 * stddev)
            assert np.all(abs(draws.std(0) / stddev - 1) < 0.07)


def test_a_distribution_is_copied_with_other_arguments():
    copied = tf.distributions.Normal(1.0, scale=2.0).copy(loc=5.0)
    assert run([copied.mean(), copied.stddev()]) == [5, 2]


def test_distorted_boxes_keep_their_limits():
    box = tf.image.sample_distorted_bounding_box([40, 60, 3], [[[0, 0, 0.5, 0.5]]], 1, 2, 0.5, (0.5, 1), (0.2, 0.4))
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        found = [session.run(box) for _ in range(10)]
    assert len({tuple(each.size) for each in found}) > 3
    for (top, left, _), (height, width, _), corners in found:
        assert 0.2 <= height * width / 2400 <= 0.4 and 0.48 <= width / height <= 1
        assert (min(top + height, 20) - top) * (min(left + width, 30) - left) >= 300
        assert_close(corners[0, 0], [top / 40, left / 60, (top + height) / 40, (left + width) / 60])


def test_a_box_without_area_is_chosen_once():
    assert run(tf.image.non_max_suppression([[0.0, 0, 1, 1], [2, 2, 2, 2]], [0.1, 0.9], 5)).tolist() == [1, 0]


def saved(frames, format):
    file, images = io.BytesIO(), [Image.fromarray(frame) for frame in frames]
    images[0].save(file, format, **({"save_all": True, "append_images": images[1:]} if format == "GIF" else {}))
    return file.getvalue()


def test_the_format_of_a_file_decides_the_rank_of_its_pixels():
    frames, contents = RANDOM.integers(0, 256, [2, 3, 4, 3], np.uint8), tf.placeholder(tf.string)
    pixels = tf.cast(tf.image.decode_image(contents), tf.int32)
    with tf.Session() as session:
        for format, expected in [("BMP", frames[0]), ("GIF", frames), ("PNG", frames[0])]:
            assert_close(session.run(pixels, {contents: saved(frames, format)}), expected)
        with pytest.raises(tf.errors.InvalidArgumentError, match="Invalid PNG data"):
            session.run(pixels, {contents: saved(frames, "PNG")[:50]})


def test_a_lower_jpeg_quality_loses_more():
    image = np.repeat(RANDOM.random([16, 16, 1], np.float32), 3, 2)
    rough, fine = run([tf.image.adjust_jpeg_quality(image, 10), tf.image.random_jpeg_quality(image, 90, 95, 1)])
    assert abs(fine - image).mean() < 0.02 < abs(rough - image).mean()


def test_codecs_say_how_to_get_pillow(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(tf.errors.UnimplementedError, match=r"minigraph\[images\]"):
        run(tf.image.decode_png(b""))


def test_a_colour_png_becomes_grey_as_in_tensorflow():
    png = tf.image.encode_png(np.arange(12, dtype=np.uint8).reshape(2, 2, 3))
    assert tf.Session().run(tf.image.decode_png(png, channels=1)).ravel().tolist() == [0, 3, 6, 9]


def test_composed_operators_are_named_after_their_parts():
    a, b = (tf.linalg.LinearOperatorFullMatrix(np.eye(2), name=name) for name in "ab")
    composed = {
        "a_o_b": [tf.linalg.LinearOperatorComposition([a, b]), a.matmul(b)],
        "a_ds_b": [tf.linalg.LinearOperatorBlockDiag([a, b])],
        "a_x_b_x_a": [tf.linalg.LinearOperatorKronecker([a, b, a])],
        "a_adjoint": [tf.linalg.LinearOperatorAdjoint(a), a.adjoint()],
        "a_inv": [tf.linalg.LinearOperatorInversion(a), a.inverse()],
        "a_inv_o_b": [a.solve(b)],
        "given": [tf.linalg.LinearOperatorKronecker([a, b], name="given")],
    }
    for name, operators in composed.items():
        assert {operator.name for operator in operators} == {name}


@pytest.mark.parametrize("flip", [tf.image.flip_left_right, tf.image.random_flip_left_right])
def test_a_batch_of_unknown_rank_is_not_flipped_as_one_image(flip):
    images = tf.placeholder(tf.float32)
    with tf.Session() as session, pytest.raises(tf.errors.InvalidArgumentError, match="not compatible"):
        session.run(flip(images), {images: np.zeros((2, 2, 2, 1))})
