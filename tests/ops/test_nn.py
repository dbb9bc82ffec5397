"""What the recorded answers do not cover: higher derivatives, names, messages, variables and other layouts."""

import copy
import pickle

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, check_gradients, run, run_fed

nn = tf.nn


def normal(*shapes):
    random = np.random.default_rng(1)
    return [random.normal(size=shape) for shape in shapes]


def inference(x, scale, offset):
    return nn.fused_batch_norm(x, scale, offset, np.array([1.0, 2.0]), np.array([0.5, 2.0]), is_training=False)[0]


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda x: [f(x) for f in (nn.relu, nn.relu6, nn.leaky_relu, nn.elu, nn.selu, nn.swish)], [(6,)]),
        (lambda x: [nn.softplus(x), nn.softsign(x), nn.l2_loss(x)], [(6,)]),
        (lambda x, b: [nn.bias_add(x, b), nn.bias_add(x, b, "NCHW")], [(2, 3, 3), (3,)]),
        (lambda x: [nn.softmax(x, 0), nn.log_softmax(x)], [(2, 3)]),
        (lambda x, z: nn.softmax_cross_entropy_with_logits_v2(nn.softmax(z), x), [(2, 3), (2, 3)]),
        (lambda x, z: nn.softmax_cross_entropy_with_logits_v2(nn.softmax(z), x), [(2, 3), (1, 3)]),
        (lambda x: nn.sparse_softmax_cross_entropy_with_logits(labels=[[2, 0]], logits=x), [(1, 2, 3)]),
        (lambda x, z: nn.sigmoid_cross_entropy_with_logits(labels=z, logits=x), [(3,), (3,)]),
        (lambda x, w: nn.weighted_moments(x, [0], w * w + 1), [(3, 2), (3, 1)]),
        (lambda *inputs: nn.fused_batch_norm(*inputs)[0], [(2, 2, 3, 2), (2,), (2,)]),
        (lambda *inputs: nn.fused_batch_norm(*inputs, data_format="NCHW")[0], [(2, 3, 2, 2), (3,), (3,)]),
        (inference, [(2, 1, 3, 2), (2,), (2,)]),
    ],
)
def test_second_derivatives(function, shapes):
    check_gradients(function, *normal(*shapes), order=2, static=False)


def test_logistic_losses_are_smooth_at_zero():
    def slopes(x):
        losses = [
            nn.sigmoid_cross_entropy_with_logits(labels=[1.0], logits=x),
            nn.weighted_cross_entropy_with_logits([1.0], x, 3.0),
        ]
        first = [tf.gradients(loss, x)[0] for loss in losses]
        return first + [tf.gradients(slope, x)[0] for slope in first]

    assert_close(np.ravel(run_fed(slopes, np.float32([0]))), [-0.5, -1.5, 0.25, 0.75])


@pytest.mark.parametrize("label", [3, -2])
def test_a_label_out_of_range_is_named(label):
    with pytest.raises(tf.errors.InvalidArgumentError, match=rf"label value of {label} .* range of \[0, 3\)"):
        run_fed(lambda z: nn.sparse_softmax_cross_entropy_with_logits(labels=z, logits=tf.ones([2, 3])), [1, label])


def test_every_version_of_fused_batch_norm_reports_the_variance_over_n_minus_one():
    x = tf.constant([1.0, 2, 3, 4], shape=[1, 1, 2, 2])
    for op in (tf.raw_ops.FusedBatchNorm, tf.raw_ops.FusedBatchNormV2, tf.raw_ops.FusedBatchNormV3):
        y, *statistics = op(x=x, scale=[1.0], offset=[0.0], mean=[], variance=[], data_format="NCHW")
        statistics, (gradient,) = run([statistics[:4], tf.gradients(y, x)])
        assert_close(np.ravel(statistics), [2.5, 5 / 3, 2.5, 1.25])
        assert_close(gradient, np.zeros((1, 1, 2, 2)))


def test_an_empty_batch_gives_the_weights_of_batch_norm_no_gradient():
    def gradients(x, scale, offset):
        return tf.gradients(nn.fused_batch_norm(x, scale, offset)[0], [scale, offset])

    assert_close(run_fed(gradients, *normal((0, 2, 2, 3), (3,), (3,))), np.zeros((2, 3)))


@pytest.mark.parametrize("use_resource", [False, True])
def test_lookup_in_a_partitioned_variable_has_sparse_gradients(use_resource):
    table = np.arange(10, dtype=np.float32).reshape(5, 2)
    variable = tf.get_variable(
        "table", initializer=tf.constant(table), partitioner=tf.fixed_size_partitioner(2), use_resource=use_resource
    )
    rows = nn.embedding_lookup(variable, [4, 0, 3], "div")
    assert all(isinstance(gradient, tf.IndexedSlices) for gradient in tf.gradients(rows, list(variable)))
    assert_close(run(rows), table[[4, 0, 3]])


def test_default_names():
    x, v = tf.ones([1, 2, 2, 2]), tf.ones([2])
    made = {
        "Relu": nn.relu(x),
        "LeakyRelu": nn.leaky_relu(x),
        "BiasAdd": nn.bias_add(x, v),
        "Softmax": nn.softmax(x),
        "dropout/mul_1": nn.dropout(x, 0.5),
        "moments/Squeeze_1": nn.moments(x, [0])[1],
        "batchnorm/add_1": nn.batch_normalization(x, v, v, v, v, 0.1),
        "logistic_loss": nn.sigmoid_cross_entropy_with_logits(labels=x, logits=x),
        "softmax_cross_entropy_with_logits/Reshape_2": nn.softmax_cross_entropy_with_logits_v2(x, x),
        "embedding_lookup/Identity": nn.embedding_lookup(x, [0]),
        "Conv2D": nn.conv2d(x, x, 1, "SAME"),
        "conv1d/Squeeze": nn.conv1d(x[0], x[0], 1, "SAME"),
        "conv2d_transpose": nn.conv2d_transpose(x, x, [1, 2, 2, 2], 1),
        "depthwise": nn.depthwise_conv2d(x, x, [1] * 4, "SAME"),
        "MaxPool": nn.max_pool(x, 2, 2, "SAME"),
        "FusedBatchNormV3": nn.fused_batch_norm(x, v, v)[0],
    }
    assert [tensor.op.name for tensor in made.values()] == list(made)


def test_activations_can_be_copied_and_pickled():
    assert copy.deepcopy(nn.relu) is pickle.loads(pickle.dumps(nn.relu)) is nn.relu


def test_softmax_along_an_axis_of_a_tensor_of_unknown_rank():
    (value,), x = normal((2, 3, 4)), tf.placeholder(tf.float64)
    expected = np.exp(value) / np.exp(value).sum(1, keepdims=True)
    assert_close(run([nn.softmax(x, 1), nn.softmax(x, tf.constant(-2))], {x: value}), [expected, expected])


def test_a_grid_of_fractional_pooling_changes_unless_it_is_deterministic():
    grids = [
        tf.nn.fractional_max_pool(tf.zeros([1, 90, 2, 1]), [1, 1.5, 1, 1], deterministic=x)[1] for x in (False, True)
    ]
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        assert [*map(np.array_equal, session.run(grids), session.run(grids))] == [False, True]
