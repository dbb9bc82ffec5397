"""`gradients` and its relatives."""

import numpy as np
import pytest

import minigraph as tf
from support import assert_close, run


def test_a_gradient_passes_through():
    x = tf.constant([0.4, 1.6])
    y = tf.grad_pass_through(tf.round)(x)
    assert_close(run([y, *tf.gradients(y * y, x)]), [[0, 2], [0, 4]])
    with tf.eager_mode():
        assert tf.grad_pass_through(tf.cumsum)(tf.ones([2]), reverse=True).numpy().tolist() == [2, 1]


@pytest.mark.parametrize("bias_shape", [[4], [1, 4], [1, 1, 4]])
@pytest.mark.parametrize("batch", [None, 2])
def test_the_gradient_of_a_bias_leads_back_to_that_of_its_layer(batch, bias_shape):
    x, bias = tf.placeholder(tf.float32, [batch, 3, 4]), tf.zeros(bias_shape)
    y = x + bias
    of_x, of_bias, of_y = tf.gradients(tf.tanh(y), [x, bias, y])
    summed = of_bias.op.inputs[0].op
    assert (of_bias.op.type, summed.type, summed.inputs[0]) == ("Reshape", "Sum", of_y)
    assert (of_x is of_y) == (batch is not None)


def test_terms_add_up_and_are_weighted():
    x = tf.constant([1.0, 2.0])
    (plain,) = tf.gradients([x * x, 3 * x], x)
    (weighted,) = tf.gradients([x * x, 3 * x], [x], grad_ys=[[10.0, 100.0], None])
    assert_close(run([plain, weighted]), [[5, 7], [23, 403]])


def test_ops_are_named_after_the_op_they_differentiate():
    x = tf.placeholder(tf.float32, [None, 2])
    (gradient,) = tf.gradients(tf.tanh(x, name="squash"), x)
    assert gradient.name == "gradients/squash_grad/TanhGrad:0"
    assert gradient.shape.as_list() == [None, 2]


def test_stopped_tensors_count_as_constants():
    a = tf.constant(1.0)
    b = 2 * a
    assert run([tf.gradients(a + b, [a, b]), tf.gradients(a + b, [a, b], stop_gradients=[a, b])]) == [[3, 1], [1, 1]]


def test_unconnected_gradients():
    x, v, count = tf.ones([2]), tf.Variable([[1.0]], use_resource=True), tf.constant(3)
    y = tf.stop_gradient(x) * tf.cast(count, tf.float32)
    assert tf.gradients(y, [x, v, count]) == [None] * 3
    zeros = run(tf.gradients(y, [x, v], unconnected_gradients=tf.UnconnectedGradients.ZERO))
    assert [each.tolist() for each in zeros] == [[0, 0], [[0]]]


@pytest.mark.parametrize("use_resource", [False, True])
def test_every_read_of_a_variable_counts(use_resource):
    v = tf.Variable([1.0, 2.0], use_resource=use_resource)
    (gradient,) = tf.gradients(v * v + v.read_value(), v)
    assert gradient.dtype is tf.float32
    assert_close(run(gradient), [3, 5])


@pytest.mark.parametrize("use_resource", [False, True])
def test_gathers_give_slices(use_resource):
    v = tf.Variable(np.ones((4, 1), np.float32), use_resource=use_resource)
    y = tf.reduce_sum(tf.gather(v, [0, 3])) + tf.reduce_sum(2 * tf.gather(v, tf.constant([3], tf.int64)))
    (sparse,), (mixed,) = tf.gradients(y, v), tf.gradients(y + tf.reduce_sum(v), v)
    assert isinstance(sparse, tf.IndexedSlices)
    assert isinstance(mixed, tf.Tensor)
    assert_close(run([tf.convert_to_tensor(sparse), mixed]), [[[1], [0], [0], [3]], [[2], [1], [1], [4]]])


def rows(v):
    return tf.gather(v, [1, 1])


@pytest.mark.parametrize(
    ("use", "kind", "norm"),
    [
        (lambda v: rows(v) + v[0], tf.Tensor, 25.2982),
        (lambda v: rows(tf.cast(v, tf.float64)), tf.IndexedSlices, 10.198),
        (lambda v: rows(tf.Print(v, [])), tf.IndexedSlices, 10.198),
        (lambda v: rows(tf.identity_n([v])[0]), tf.IndexedSlices, 10.198),
        (lambda v: rows(tf.add_n([v, v])), tf.IndexedSlices, 28.8444),
        (lambda v: tf.sparse_segment_sum(v, [1, 1], [0, 1]), tf.Tensor, 14.4222),
        (lambda v: tf.cond(tf.reduce_sum(v) > 0, lambda: rows(v), lambda: rows(v) * 2), tf.IndexedSlices, 10.198),
        (
            lambda v: tf.nn.embedding_lookup_sparse(
                v, tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [1, 1, 2], [2, 2]), None, combiner="mean"
            ),
            tf.IndexedSlices,
            14.6969,
        ),
    ],
)
def test_repeated_rows_count_in_a_global_norm_as_in_tensorflow(use, kind, norm):
    v = tf.Variable(np.arange(6, dtype=np.float32).reshape(3, 2))
    (gradient,) = tf.gradients(tf.square(use(v)), v)
    assert isinstance(gradient, kind)
    assert run(tf.global_norm([gradient])) == pytest.approx(norm, abs=1e-4)


def test_an_unused_output_has_a_zero_gradient():
    x = tf.constant([1.0, 2.0])
    assert_close(run(tf.gradients(tf.split(x, 2)[1], x)[0]), [0, 1])


def test_a_long_chain_needs_no_recursion():
    y = x = tf.constant(1.0)
    for _ in range(3000):
        y = tf.identity(y)
    assert tf.gradients(y, x)[0].dtype is tf.float32


def test_a_missing_gradient_names_the_op_and_its_line():
    x = tf.constant(1.0)
    with tf.get_default_graph().gradient_override_map({"Tanh": "NobodyWroteThis"}):
        y = tf.tanh(x, name="odd")
    with pytest.raises(LookupError, match=r"(?s)'odd'.*NobodyWroteThis.*test_gradients\.py"):
        tf.gradients(y, x)
    assert tf.gradients(y * x, y)[0] is not None


def test_a_registered_gradient_overrides():
    @tf.RegisterGradient("TestReversal")
    def _reverse(op, grad):
        return -grad

    x = tf.constant(1.0)
    with tf.get_default_graph().gradient_override_map({"Identity": "TestReversal"}):
        y = tf.identity(x)
    assert run(tf.gradients(3 * y, x)) == [-3]


@pytest.mark.parametrize(
    ("error", "arguments"),
    [
        (ValueError, {"grad_ys": [1.0, 2.0]}),
        (TypeError, {"grad_ys": [1]}),
        (ValueError, {"aggregation_method": 7}),
        (ValueError, {"unconnected_gradients": "nought"}),
    ],
)
def test_bad_arguments(error, arguments):
    x = tf.constant(1.0)
    with pytest.raises(error):
        tf.gradients(x * x, x, **arguments)


def test_colocation_and_gating():
    a, b = tf.constant(2.0), tf.constant(3.0)
    with tf.device("/cpu:0"):
        y = a * b
    found = tf.gradients(y, [a, b], colocate_gradients_with_ops=True, gate_gradients=True)
    assert found[0].device == "/device:CPU:0"
    assert found[0].op.control_inputs == found[1].op.control_inputs != []
    assert run(found) == [3, 2]


def test_tuple_waits_for_everything():
    v = tf.Variable(0, use_resource=True)
    first, nothing = tf.tuple([tf.constant(5), None], control_inputs=[v.assign_add(1).op])
    with tf.control_dependencies([first]):
        after = v.read_value()
    assert nothing is None
    assert run([first, after]) == [5, 1]


def test_custom_gradient():
    @tf.custom_gradient
    def product(a, b):
        return [tf.floor(a * b), a], lambda dy, da: (dy * b * b + da, None)

    a, b = tf.constant(2.0), tf.constant(3.0)
    y, _ = product(a, b)
    of_a, of_b = tf.gradients(y, [a, b])
    assert of_b is None
    assert run([y, of_a, tf.gradients(of_a, b)]) == [6, 9, [6]]


def test_custom_gradient_with_variables():
    def scale(x, use_resource=True, takes_variables=True):
        @tf.custom_gradient
        def scaled(x):
            def gradient(dy, variables=None):
                return dy * 10, [dy * 100 for _ in variables]

            return x * tf.Variable(2.0, use_resource=use_resource), gradient if takes_variables else lambda dy: dy

        return scaled(x)

    x = tf.constant(3.0)
    y = scale(x)
    assert run([y, tf.gradients(y, [x, *tf.trainable_variables()])]) == [6, [10, 100]]
    with pytest.raises(TypeError, match="must be `ResourceVariable`s"):
        scale(x, use_resource=False)
    with pytest.raises(TypeError, match="keyword argument 'variables'"):
        scale(x, takes_variables=False)


def test_hessians():
    matrix = np.array([[1.0, 2.0], [3.0, 4.0]])
    x, v = tf.placeholder(tf.float64, [None]), tf.Variable([[2.0]], dtype=tf.float64)
    y = tf.reduce_sum(x[:, None] * matrix * x) + tf.reduce_sum(v**3)
    of_x, of_v = run(tf.hessians(y, [x, v]), {x: [5.0, 6.0]})
    assert_close(of_x, matrix + matrix.T)
    assert_close(of_v, [[[[12]]]])


def test_a_gradient_for_a_tensor_inside_a_branch_or_loop_is_refused():
    x, inside = tf.constant(2.0), []

    def branch():
        inside.append(x * 3)
        return inside[-1] ** 2

    y = tf.cond(x > 0, branch, lambda: x)
    _, z = tf.while_loop(lambda i, _: i < 2, lambda i, z: (i + 1, tf.cond(z > 0, branch, lambda: z)), (0, x))
    for target, source in zip((y, z), inside):
        with pytest.raises(ValueError, match="from outside the cond or while_loop"):
            tf.gradients(target, source)
    assert tf.gradients(x * 2, inside) == [None, None]
