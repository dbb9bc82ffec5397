"""What no recording of TensorFlow can show of flows, generators and complex matrices, since it fails or errs there."""

import numpy as np
import pytest
import scipy.integrate
import scipy.ndimage
import scipy.special
import scipy.stats

import minigraph as tf

distributions = tf.contrib.distributions
bijectors = distributions.bijectors
Generator = tf.random.experimental.Generator


def run(fetches, feeds=None):
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def test_gauss_hermite_shares_integrate_a_logistic_normal():
    grid, weights = run(distributions.quadrature_scheme_softmaxnormal_gauss_hermite([0.5], [0.8], 12))
    mean, _ = scipy.integrate.quad(lambda x: scipy.special.expit(x) * scipy.stats.norm.pdf(x, 0.5, 0.8), -9, 9)
    assert grid @ weights == pytest.approx([mean, 1 - mean], abs=1e-5)


def test_a_result_from_a_branch_is_not_reused_outside_it():
    exp, x = bijectors.Exp(), tf.constant(1.0)
    inside = tf.cond(tf.placeholder_with_default(False, []), lambda: exp.forward(x), lambda: -exp.forward(x))
    assert run([inside, exp.forward(x)]) == pytest.approx([-np.e, np.e])


def test_the_density_of_a_saturated_sample_is_finite():
    squashed = distributions.TransformedDistribution(distributions.Normal(50.0, 1.0), bijectors.Sigmoid())
    assert np.isfinite(run(squashed.log_prob(squashed.sample(3)))).all()


def test_a_chain_follows_the_rank_of_a_reshaped_event():
    chain, x = bijectors.Chain([bijectors.Exp(), bijectors.Reshape([2, 2], [4]), bijectors.Exp()]), np.eye(4)[:3]
    assert run(chain.forward_log_det_jacobian(x, 1)) == pytest.approx((x + np.exp(x)).sum(1))


@pytest.mark.parametrize("clips_gradient", [False, True])
def test_a_clipped_scale_passes_its_gradient_unless_asked(clips_gradient):
    network = bijectors.masked_autoregressive_default_template([2], False, None, 8.0, 9.0, clips_gradient)
    _, log_scale = network(tf.zeros([1, 2]))
    (slope,) = run(tf.gradients(log_scale, tf.trainable_variables()[-1]))
    assert slope.tolist() == [0, not clips_gradient] * 2


def test_two_draws_of_a_generator_in_one_step_continue_its_stream():
    together, apart = Generator.from_seed(1), Generator.from_seed(1)
    draws, later = [together.normal([3]), together.normal([3])], apart.normal([3])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert np.allclose(session.run(draws), [session.run(later), session.run(later)])


def test_a_generator_is_copied_reset_skipped_and_split_eagerly():
    with tf.eager_mode():
        generator = Generator.from_seed(1)
        copy = Generator(generator)
        first, second = (generator.uniform([3]).numpy().tolist() for _ in range(2))
        copy.skip(3)
        assert copy.uniform([3]).numpy().tolist() == second != first
        generator.reset_from_seed(1)
        assert generator.uniform([3]).numpy().tolist() == first
        copy.reset(generator.state)
        keys = [each.key.numpy() for each in generator.split(2)]
        assert keys == copy.make_seeds(2).numpy()[0].tolist()


def test_binomial_draws_follow_their_law():
    counts, probs = [0.0, 7.0, 7.0, 300.0], [0.5, 0.2, 1.0, 0.6]
    for row, count, prob in zip(run(Generator.from_seed(1).binomial([4, 1500], counts, probs)), counts, probs):
        points = np.arange(count + 1)
        assert abs((row[:, None] <= points).mean(0) - scipy.stats.binom.cdf(points, count, prob)).max() < 0.04


@pytest.mark.parametrize(
    "function",
    [
        lambda a: tf.linalg.inv(a, adjoint=True),
        tf.linalg.det,
        lambda a: tf.linalg.slogdet(a)[0],
        tf.linalg.expm,
        tf.linalg.sqrtm,
        lambda a: tf.linalg.tridiagonal_solve(a, a[:, :1] * a[:, 1:], "matrix"),
        tf.reduce_prod,
    ],
)
def test_complex_gradients_agree_with_finite_differences(function):
    start, direction = np.random.default_rng(0).normal(size=[2, 2, 3, 3])
    parts = tf.placeholder(tf.float64, start.shape)
    result = function(tf.complex(parts[0] + 3 * np.eye(3), parts[1]))
    loss = tf.reduce_sum(tf.real(result) + 2 * tf.imag(result))
    ahead, behind = (run(loss, {parts: start + step * direction}) for step in (1e-6, -1e-6))
    assert np.sum(run(tf.gradients(loss, parts), {parts: start}) * direction) == pytest.approx(
        (ahead - behind) / 2e-6, 1e-5
    )


def test_complex64_arithmetic_compiles_and_keeps_every_bit():
    parts = tf.placeholder(tf.float32, [2, None])
    z = tf.complex(parts[0], parts[1])
    fetches, values = (
        [z, tf.real(z[::-1]), tf.imag(z[::-1])],
        np.float32([[-0.0, np.inf, 1e-3] * 7, [np.nan, -2, 0] * 7]),
    )
    with tf.Session() as session:
        whole, real, imag = session.run(fetches, {parts: values})
        assert "host_call" not in str(session.explain(fetches, {parts: values}).programs["fuse"])
    assert whole.tobytes() == values.T.tobytes()
    assert np.array([real, imag])[:, ::-1].tobytes() == values.tobytes()


def test_only_the_spectrum_of_a_real_kernel_is_hermitian():
    run(tf.linalg.LinearOperatorCirculant(np.complex64([3, 1j, -1j])).assert_hermitian_spectrum())
    with pytest.raises(tf.errors.InvalidArgumentError, match="not Hermitian"):
        run(tf.linalg.LinearOperatorCirculant(np.complex64([3, 1j, 1j])).assert_hermitian_spectrum())


def test_winding_regions_are_numbered_as_by_scipy():
    image = np.random.default_rng(0).random([60, 70]) < 0.6
    assert (run(tf.contrib.image.connected_components(image)) == scipy.ndimage.label(image)[0]).all()


@pytest.mark.parametrize(("index", "dims"), [(-1, [2, 3]), (6, [2, 3]), (1, [-2, -3])])
def test_unravel_index_refuses_an_index_outside_the_array(index, dims):
    with tf.Session() as session, pytest.raises(tf.errors.InvalidArgumentError, match="out of bounds"):
        session.run(tf.unravel_index(index, dims))


def test_every_op_of_a_bias_takes_complex_numbers():
    value, bias = np.array([[1j, 2], [3, 4j]]), np.array([1, 1j])
    with tf.Session() as session:
        for add in (tf.raw_ops.BiasAdd, tf.raw_ops.BiasAddV1):
            assert session.run(add(value=value, bias=bias)).tolist() == (value + bias).tolist()
        assert session.run(tf.raw_ops.BiasAddGrad(out_backprop=value)).tolist() == value.sum(0).tolist()
