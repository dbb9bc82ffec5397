"""What the tests of ops share."""

import numpy as np

import minigraph as tf


def tolerances(dtype):
    """Room for a few roundings in this type."""
    return {"float16": 4e-3, "bfloat16": 3e-2, "float32": 2e-5, "float64": 1e-11}.get(np.dtype(dtype).name, 0)


def assert_close(actual, expected, tolerance=None):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    tolerance = tolerances(actual.dtype) if tolerance is None else tolerance
    if tolerance:
        np.testing.assert_allclose(actual.astype(np.float64), expected.astype(np.float64), tolerance, tolerance)
    else:
        np.testing.assert_array_equal(actual, expected)


def run(fetches, feed_dict=None):
    """Runs in a new session with initialized variables, both compiled and on the evaluator, which must agree."""
    results = []
    for passes in (tf.passes.default_pipeline(), tf.passes.reference_pipeline()):
        with tf.Session(passes=passes) as session:
            session.run([v.initializer for v in tf.get_collection("variables") + tf.get_collection("local_variables")])
            results.append(session.run(fetches, feed_dict))
    for compiled, evaluated in zip(*map(tf.nest.flatten, results), strict=True):
        if evaluated is not None:
            assert np.asarray(compiled).dtype == np.asarray(evaluated).dtype
            assert_close(compiled, evaluated)
    return results[0]


def run_fed(function, *arrays, static=True):
    """`function` of placeholders fed with `arrays`, so that nothing folds. Without `static`, no size is in the graph."""
    arrays = [np.asarray(array) for array in arrays]
    inputs = [tf.placeholder(tf.as_dtype(x.dtype), x.shape if static else [None] * x.ndim) for x in arrays]
    outputs = function(*inputs)
    results = run(outputs, dict(zip(inputs, arrays)))
    for tensor, result in zip(tf.nest.flatten(outputs), tf.nest.flatten(results)):
        if isinstance(tensor, tf.Tensor):
            assert tensor.shape.is_compatible_with(np.shape(result))
    return results


def check_gradients(function, *arrays, order=1, static=True, tolerance=1e-6):
    """Compares the gradients of `function`, up to `order`, with central differences along seeded directions."""
    random = np.random.default_rng(0)
    arrays = [np.asarray(array, np.float64) for array in arrays]
    inputs = [tf.placeholder(tf.float64, x.shape if static else [None] * x.ndim) for x in arrays]
    outputs = tf.nest.flatten(function(*inputs))
    with tf.Session(passes=tf.passes.reference_pipeline()) as session:
        session.run([v.initializer for v in tf.get_collection("variables")])
        for _ in range(order):
            values = session.run(outputs, dict(zip(inputs, arrays)))
            # The sine makes the gradient that reaches each op depend on the inputs, as the next order needs.
            total = sum(tf.reduce_sum(tf.sin(y + random.normal(size=np.shape(v)))) for y, v in zip(outputs, values))
            gradients = [tf.zeros_like(x) if g is None else g for x, g in zip(inputs, tf.gradients(total, inputs))]
            outputs = [tf.convert_to_tensor(gradient) for gradient in gradients]
            for position, found in enumerate(session.run(outputs, dict(zip(inputs, arrays)))):
                assert np.shape(found) == arrays[position].shape
                step = 1e-6 * random.normal(size=arrays[position].shape)
                ends = [
                    session.run(total, {**dict(zip(inputs, arrays)), inputs[position]: arrays[position] + sign * step})
                    for sign in (1, -1)
                ]
                assert_close(np.sum(found * step) * 1e6, (ends[0] - ends[1]) / 2 * 1e6, tolerance)
