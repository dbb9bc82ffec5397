"""The libraries, given what is rarely given: variables for numbers, unknown ranks, configurations and hints."""

import numpy as np


def rankless(b, *shape):
    placeholder = b.tf.placeholder("float32")
    b.feeds[placeholder] = np.linspace(0.5, 2, np.prod(shape)).reshape(shape)
    return placeholder


def of_values(build):
    return lambda b: {"values": b.value(build(b))}


def bag(b, ids):
    return b.contrib.layers.bow_encoder(ids, 4, 2, initializer=b.tf.constant_initializer(np.arange(8.0) + 1))


def independent(b, *count):
    distribution = b.contrib.distributions.Independent(b.tf.distributions.Normal(rankless(b, 2, 3, 4), 1.0), *count)
    return distribution.log_prob(0.0), distribution.batch_shape_tensor(), distribution.event_shape_tensor()


def reduced(b, count):
    reducer = b.contrib.data.Reducer(lambda key: key + 7, lambda total, x: total + x, lambda total: 2 * total)
    return b.contrib.data.reduce_dataset(b.tf.data.Dataset.range(count), reducer)


def dropped_after_seeding_numpy(b):
    before = np.random.get_state()
    np.random.seed(0)
    dropped = b.tf.keras.backend.dropout(b.tf.ones([20]), 0.5)
    np.random.set_state(before)
    return dropped


def configured(b):
    initializer = {"class_name": "Constant", "config": {"value": 3}}
    penalty = {"class_name": "L1L2", "config": {"l1": 0.5}}
    outputs = b.layers.dense(b.x(2, 3), 2, kernel_initializer=initializer, kernel_regularizer=penalty)
    return outputs, b.tf.losses.get_regularization_loss()


def definite(b):
    return b.tf.linalg.LinearOperatorFullMatrix([[2.0, 1], [1, 2]], is_self_adjoint=True, is_positive_definite=True)


def singular(b):
    return b.tf.linalg.LinearOperatorFullMatrix([[1.0, 1], [1, 1]], is_non_singular=False)


def hints(b):
    linalg, good, bad = b.tf.linalg, definite(b), singular(b)
    folds = linalg.LinearOperatorComposition, linalg.LinearOperatorKronecker, linalg.LinearOperatorBlockDiag
    operators = [
        *(fold([good, other]) for fold in folds for other in (good, bad)),
        *map(linalg.LinearOperatorAdjoint, (good, bad)),
        linalg.LinearOperatorInversion(good),
        linalg.LinearOperatorLowRankUpdate(good, [[1.0], [2]]),
        linalg.LinearOperatorLowRankUpdate(good, [[1.0], [2]], [-1.0]),
        linalg.LinearOperatorLowerTriangular(b.x(2, 2, unknown=2)),
        linalg.LinearOperatorHouseholder([1.0, 2]),
        linalg.LinearOperatorZeros(2, assert_proper_shapes=True),
        linalg.LinearOperatorIdentity(2, None, None, True, True, True, True, True, "named"),
        linalg.LinearOperatorScaledIdentity(2, 3.0, True, None, None, True, True, "named"),
        good.matmul(good),
        good.solve(good),
    ]
    return {
        "hints": [f"{x.is_non_singular} {x.is_self_adjoint} {x.is_positive_definite} {x.is_square}" for x in operators]
    }


def checked(b, operator):
    with b.tf.control_dependencies([operator.assert_non_singular()]):
        return b.tf.identity(operator.to_dense())


VALUES = {
    "a bag of padding": lambda b: bag(b, b.fed([[0, 0], [1, 0], [-1, 2], [3, 2]])),
    "a sparse bag": lambda b: bag(b, b.tf.SparseTensor([[0, 0], [0, 1]], np.int64([0, 2]), [2, 2])),
    "a Keras loss with rankless weights": lambda b: b.tf.keras.losses.MeanSquaredError()(
        b.x(3, 2), b.x(3, 2), rankless(b, 3, 1)
    ),
    "an average loss with rankless weights": lambda b: b.nn.compute_average_loss(b.x(3), rankless(b, 3, 1)),
    "smoothed sequences": lambda b: b.tf.keras.losses.categorical_crossentropy(
        b.tf.one_hot([[0, 1]], 3), b.x(1, 2, 3), True, 0.3
    ),
    "Keras's dropout": dropped_after_seeding_numpy,
    "configurations": configured,
    "a variable gamma": lambda b: b.tf.image.adjust_gamma(abs(b.x(2, 2, 1)), b.tf.Variable(2.0)),
    "a variable size": lambda b: b.tf.image.resize_with_crop_or_pad(b.x(4, 4, 1), b.tf.Variable(6), b.tf.Variable(2)),
    "a rankless batch": independent,
    "a rankless batch that stays": lambda b: independent(b, 0),
    "a rankless batch of vectors": lambda b: independent(b, 1),
    "reductions": lambda b: [reduced(b, 0), reduced(b, 4)],
    "a factor of a product": lambda b: b.tf.linalg.LinearOperatorKronecker([definite(b)] * 2).cholesky().to_dense(),
    "a tiny diagonal": lambda b: checked(b, b.tf.linalg.LinearOperatorDiag([1.0, 1e-20])),
    "a fair condition": lambda b: checked(b, definite(b)),
    "bad condition": lambda b: checked(b, b.tf.linalg.LinearOperatorFullMatrix([[1.0, 1], [1, 1 + 1e-6]])),
    "bad inverse": lambda b: singular(b).inverse(),
    "bad inversion": lambda b: b.tf.linalg.LinearOperatorInversion(singular(b)),
    "bad hint": lambda b: b.tf.linalg.LinearOperatorDiag([1.0], is_self_adjoint=False),
}
CASES = {"hints": hints, **{name: of_values(build) for name, build in VALUES.items()}}
