"""Pooling whose windows are tensors."""

COMPILED = ("pool",)
NAMES = {
    "pool": lambda b: (
        lambda x, *rest: b.tf.raw_ops.MaxPoolV2(input=x, **dict(zip(["ksize", "strides", "padding"], rest)))
    )
}

EXPRESSIONS = """
    pool(x(2, 5, 4, 2), fed([1, 2, 3, 1]), fed([1, 2, 1, 1]), "SAME")
    (lambda y: tf.gradients(pool(y, [1, 2, 2, 1], [1, 1, 1, 1], "VALID") ** 2, y))(x(1, 3, 3, 2))
    bad pool(x(2, 5, 4, 2), fed([1, 2, 3]), fed([1, 2, 1, 1]), "SAME")
"""
