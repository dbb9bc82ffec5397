"""Assignments, scatters, seeded random numbers, initializers and learning-rate schedules."""

# ruff: noqa: E501

import importlib


def updated(b):
    """What an update returns and leaves, for both kinds of variable."""

    def results(update, start, *arguments):
        for use_resource in (False, True):
            variable = b.tf.Variable(start, use_resource=use_resource)
            result = b.tf.convert_to_tensor(update(variable, *arguments))
            with b.tf.control_dependencies([result]):
                yield from (result, variable.read_value())

    return lambda *arguments: list(results(*arguments))


def seeded(b):
    def draw(make):
        b.tf.set_random_seed(11)
        return make()

    return draw


def averages(b):
    if hasattr(b.tf.train, "assign_moving_average"):
        return b.tf.train
    return importlib.import_module("tensorflow.python.training.moving_averages")


NAMES = {
    "averages": averages,
    "train": lambda b: b.tf.train,
    "init": lambda b: b.tf.initializers,
    "updated": updated,
    "seeded": seeded,
    "rows": lambda b: [[1.0, -2.0], [0.0, 4.0], [5.0, -6.0]],
    "steps": lambda b: lambda schedule, *args: [schedule(0.5, b.fed(step), *args) for step in (0, 4, 7, 25)],
    "labels": lambda b: b.tf.constant([[1, 5], [0, 5]], "int64"),
}

EXPRESSIONS = """
    no gradient [updated(f, rows, x(3, 2)) for f in (tf.assign, tf.assign_add, tf.assign_sub)]
    no gradient tf.assign(tf.Variable([1.0]), x(2, 2), validate_shape=False), updated(tf.assign_sub, [1, 2], [5, -5])
    no gradient updated(lambda v: v[1:, ::-1].assign(x(2, 2)), rows), tf.count_up_to(tf.Variable(2), 3)
    bad tf.count_up_to(tf.Variable(3), 3)
    bad no gradient tf.assign(tf.Variable([1.0]), x(2))
    no gradient [updated(f, rows, [2, 0, 2], x(3, 2)) for f in (tf.scatter_update, tf.scatter_add, tf.scatter_sub)]
    no gradient [updated(f, rows, [[2], [2]], p(2, 1, 2)) for f in (tf.scatter_mul, tf.scatter_div)]
    no gradient [f(tf.Variable(rows), [1, 0, 1], x(3, 2)) for f in (tf.scatter_max, tf.scatter_min)]
    updated(tf.scatter_div, [-7, 7, 9], [0, 1], [2, -2]), updated(tf.scatter_add, [1, 2], [1, 1], 5)
    no gradient [updated(f, rows, [[2, 1], [0, 0], [2, 1]], x(3)) for f in (tf.scatter_nd_add, tf.scatter_nd_sub)]
    no gradient updated(tf.scatter_nd_update, rows, [[2], [0]], x(2, 2)), updated(tf.batch_scatter_update, rows, [[1], [0], [1]], x(3, 1))
    bad tf.scatter_add(tf.Variable([1, 2]), fed([2]), [1])
    bad tf.scatter_nd_update(tf.Variable([1, 2]), fed([[-1]]), [1])
    seeded(lambda: [tf.random_uniform([3], seed=1), tf.random_normal([3], seed=0), tf.truncated_normal([3], seed=2**31)])
    no gradient [averages.assign_moving_average(tf.Variable([5.0, -1.0]), x(2), 0.9, flag) for flag in (False, True)]
    no gradient averages.weighted_moving_average(x(2, unknown=0), 0.9, tf.reshape(p(2), [2]))
    seeded(lambda: [tf.constant(tf.get_seed(seed)) for seed in (0, -3, 2**40)])
    seeded(lambda: [tf.random_uniform([3]), tf.random_normal([3])])
    tf.random_uniform([2, 3], x(3), p() + 1, seed=1), tf.random_uniform([9], -3, 4, tf.int64, 2), tf.truncated_normal([2, 3], x(3), p(), seed=3)
    no gradient tf.multinomial(x(1, 5), 7, 1), tf.random.categorical(x(1, 5), 7, tf.int32, 2), tf.random_crop(x(5, 6), [2, 3], 3)
    no gradient tf.sort(tf.random_shuffle(x(6), 1)), tf.reduce_sum(tf.random_shuffle(x(4, 3), 1), 0), tf.random_shuffle(x(), 1)
    [f(labels, 2, 4, True, 9, seed=1) for f in (tf.random.uniform_candidate_sampler, tf.random.log_uniform_candidate_sampler)]
    tf.random.all_candidate_sampler(labels, 2, 6, True), tf.random.learned_unigram_candidate_sampler(labels, 2, 4, False, 9, 1)[1:]
    tf.random.fixed_unigram_candidate_sampler(labels, 2, 4, False, 6, "", 0.75, 1, unigrams=[5, 1, 2, 9, 3], seed=1)[1]
    init.zeros(tf.int32)([2]), init.ones()([2], tf.float64), init.constant([[1, 2], [3, 4]])([4]), init.identity(-1.0)([3, 2])
    [f(-1.0, 2.0, 5)([2, 3]) for f in (init.random_uniform, init.random_normal, init.truncated_normal)]
    [f(seed=5)([2, 3, 4]) for f in (init.glorot_uniform, init.glorot_normal, init.uniform_unit_scaling, init.orthogonal)]
    [f(5)([2, 3, 4]) for f in (init.he_normal, init.he_uniform, init.lecun_normal, init.lecun_uniform)]
    [init.variance_scaling(2.0, mode, "uniform", 5, tf.float64)([3, 4]) for mode in ("fan_in", "fan_out", "fan_avg")]
    [steps(f, 4, 0.7, flag) for f in (train.exponential_decay, train.natural_exp_decay, train.inverse_time_decay) for flag in (False, True)]
    steps(train.polynomial_decay, 7, 0.1, 0.5), steps(train.polynomial_decay, 7, 0.1, 2.0, True), steps(train.cosine_decay, 7, 0.2)
    steps(train.cosine_decay_restarts, 3, 1.5, 0.5, 0.1), steps(train.linear_cosine_decay, 9, 2.0, 0.1, 0.3)
    [train.piecewise_constant(fed(step), [0, 4], [p(), 0.5, 0.25]) for step in (-1, 0, 4, 5)]
    train.exponential_decay(p(), 3, 2, p()), train.polynomial_decay(p(), 3, 5, p()), train.cosine_decay(p(), 3, 5)
    bad train.piecewise_constant(1, [0, 4], [1.0, 0.5])
    bad train.exponential_decay(0.1, None, 2, 0.5)
"""
