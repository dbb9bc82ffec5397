"""Seeded draws that take a varying share of the counter, and generators whose state is a variable."""

import numpy as np

COMPILED = ("gamma", "poisson")
LOOKED_UP = ["tf.random.experimental"]


def runs(make):
    """Each tensor is run alone, since TensorFlow gives the draws of one generator no order."""

    def case(b):
        drawn = b.tf.nest.flatten(make(b, b.tf))
        with b.session() as session:
            found = [session.run(each, b.feeds) for _ in range(2) for each in drawn]
        # A sum over the lowest digits notices any change in a large integer.
        found = [x % 1009 if x.dtype.kind in "iu" else x for x in map(np.asarray, found)]
        sums = [[str(x.shape), float(np.sum(np.sin(np.arange(x.size) + 1) * x.ravel()))] for x in found]
        return {"types": " ".join(y.dtype.name for y in drawn), "runs": sums}

    return case


def generated(b, tf):
    g = tf.random.experimental.Generator.from_seed(2**70 + 5)
    floats = [g.normal([2, 3], 1.0, 2.0), g.truncated_normal([9]), g.uniform([3], -1, 2, tf.float64)]
    integers = [g.uniform([5], -(2**31), 2**31 - 1, tf.int32), g.uniform([3], 2, 9, tf.int64), g.make_seeds(2)]
    return floats, integers, g.uniform_full_int([3]), g.uniform_full_int([5], tf.int32), g.state, g.key


def states(b, tf):
    random = tf.random.experimental
    random.set_global_generator(random.Generator.from_key_counter(3, [1, 2], 1))
    seeds = [tf.constant(random.create_rng_state(seed, 1)) for seed in (7, -2, [1, 2], [1, 2, 2**63, 4])]
    return seeds, random.get_global_generator().normal([2]), random.Generator.from_state([4, 5, 6], 1).normal([2])


def unigrams(b, tf):
    counts, labels = [5, 1, 2, 9, 3, 40, 1, 7], tf.constant([[1], [4]], tf.int64)
    sampler = tf.random.fixed_unigram_candidate_sampler
    return [tuple(sampler(labels, 1, n, n < 9, 9, "", 0.75, 1, unigrams=counts, seed=1)) for n in (5, 41)]


def learned(b, tf):
    labels = tf.constant([[1, 4], [4, 4]], tf.int64)
    return [tuple(tf.random.learned_unigram_candidate_sampler(labels, 2, n, n < 9, 8, 1)) for n in (5, 41)]


CASES = {
    "gamma": runs(lambda b, tf: tf.random.gamma([5, 40], b.given([0.05, 0.7, 1, 1.01, 3, 50]), seed=1)),
    "wide gamma": runs(lambda b, tf: tf.random.gamma([3], [[0.5], [2]], [1, 4], tf.float64, 2)),
    "poisson": runs(lambda b, tf: tf.random.poisson(b.given([0, 0.3, 9.9, 10, 40, 500]), [5, 20], seed=1)),
    "wide poisson": runs(
        lambda b, tf: [
            tf.random.poisson(tf.constant([[3], [30]], t), [30], tf.int64, 2)
            for t in (tf.float64, tf.int32, tf.float16)
        ]
    ),
    "unigrams": runs(unigrams),
    "learned unigrams": runs(learned),
    "generator": runs(generated),
    "generator states": runs(states),
}
