"""Optimizers, update ops, schedules and moving averages. Each program returns its results by name."""

import numpy as np

ROWS = [[2, 0, 2], [1], [], [3, 1, 3, 3, 0]]
PENALTIES = {"l1_regularization_strength": 0.3, "l2_regularization_strength": 0.2}
OPTIMIZERS = {
    "gradient_descent": lambda train: train.GradientDescentOptimizer(0.1),
    "momentum": lambda train: train.MomentumOptimizer(0.1, 0.9),
    "nesterov": lambda train: train.MomentumOptimizer(lambda: 0.1, 0.9, use_nesterov=True),
    "adagrad": lambda train: train.AdagradOptimizer(0.1, 0.2),
    "adadelta": lambda train: train.AdadeltaOptimizer(1.0, 0.8, 0.01),
    "adam": lambda train: train.AdamOptimizer(0.1, 0.8, 0.9, 0.01),
    "rms_prop": lambda train: train.RMSPropOptimizer(0.1, 0.8, 0.5, 0.01),
    "centered_rms_prop": lambda train: train.RMSPropOptimizer(0.1, 0.8, 0.5, 0.01, centered=True),
    "ftrl": lambda train: train.FtrlOptimizer(0.5, **PENALTIES),
    "ftrl_from_zero": lambda train: train.FtrlOptimizer(0.5, 0.0, 0.0),
    "ftrl_shrinking": lambda train: train.FtrlOptimizer(
        0.5, -0.3, accum_name="a", linear_name="l", l2_shrinkage_regularization_strength=0.1, **PENALTIES
    ),
    "adagrad_da": lambda train: train.AdagradDAOptimizer(0.5, train.get_global_step(), **PENALTIES),
    "proximal_gradient_descent": lambda train: train.ProximalGradientDescentOptimizer(0.5, **PENALTIES),
    "proximal_adagrad": lambda train: train.ProximalAdagradOptimizer(0.5, **PENALTIES),
}
# The inputs of each family of update ops: its variables, and its scalars.
UPDATES = {
    "GradientDescent": ("var", "alpha"),
    "ProximalGradientDescent": ("var", "alpha l1 l2"),
    "Momentum": ("var accum", "lr momentum"),
    "KerasMomentum": ("var accum", "lr momentum"),
    "Adagrad": ("var accum", "lr"),
    "AdagradV2": ("var accum", "lr epsilon"),
    "ProximalAdagrad": ("var accum", "lr l1 l2"),
    "AdagradDA": ("var gradient_accumulator gradient_squared_accumulator", "lr l1 l2 global_step"),
    "Adadelta": ("var accum accum_update", "lr rho epsilon"),
    "RMSProp": ("var ms mom", "lr rho momentum epsilon"),
    "CenteredRMSProp": ("var mg ms mom", "lr rho momentum epsilon"),
    "Adam": ("var m v", "beta1_power beta2_power lr beta1 beta2 epsilon"),
    "AdamWithAmsgrad": ("var m v vhat", "beta1_power beta2_power lr beta1 beta2 epsilon"),
    "AdaMax": ("var m v", "beta1_power lr beta1 beta2 epsilon"),
    "AddSign": ("var m", "lr alpha sign_decay beta"),
    "PowerSign": ("var m", "lr logbase sign_decay beta"),
    "Ftrl": ("var accum linear", "lr l1 l2 lr_power"),
    "FtrlV2": ("var accum linear", "lr l1 l2 l2_shrinkage lr_power"),
}
UNUSUAL_ATTRIBUTES = {
    **{family: {"use_nesterov": True} for family in ("Momentum", "KerasMomentum", "Adam")},
    "Adagrad": {"update_slots": False},
}


def _variables(tf, session):
    return session.run({variable.op.name: variable for variable in tf.global_variables()})


def optimizer_steps(tf, name, use_resource, new_session):
    """Four steps on a dense and on a sparse gradient, which repeats rows and is once empty."""
    random = np.random.RandomState(0)
    step = tf.train.get_or_create_global_step()
    dense = tf.Variable(np.float32(random.randn(3)), name="dense", use_resource=use_resource)
    table = tf.Variable(np.float32(random.randn(5, 2)), name="table", use_resource=use_resource)
    rows = tf.placeholder(tf.int32, [None])
    loss = tf.reduce_sum(tf.square(dense - 1.0)) + tf.reduce_sum(tf.square(tf.gather(table, rows) + 0.5))
    train_op = OPTIMIZERS[name](tf.train).minimize(loss, step)
    with new_session() as session:
        session.run(tf.global_variables_initializer())
        for fed in ROWS:
            session.run(train_op, {rows: fed})
        return _variables(tf, session)


def raw_updates(tf, prefix, new_session):
    """One step of each update op whose type starts with `prefix`. The sparse ones get a row three times."""
    updates = []
    for family, (variables, scalars) in UPDATES.items():
        if not hasattr(tf.raw_ops, prefix + family):
            continue
        random = np.random.RandomState(0)
        inputs = dict(UNUSUAL_ATTRIBUTES.get(family, {}))
        for name in variables.split():
            is_signed = name in ("var", "m", "mg", "mom", "linear", "gradient_accumulator")
            start = random.uniform(-1, 1, (3, 2)) if is_signed else random.uniform(1, 2, (3, 2))
            variable = tf.Variable(start, name=family + "/" + name, use_resource="Resource" in prefix)
            inputs[name] = variable.handle if "Resource" in prefix else variable
        for name in scalars.split():
            value = {"lr_power": -0.4}.get(name, random.uniform(0.2, 0.6))
            inputs[name] = 3 if name == "global_step" else tf.constant(value, tf.float64)
        if "Sparse" in prefix:
            inputs.update(grad=tf.constant(random.randn(4, 2)), indices=[2, 0, 2, 2])
        else:
            inputs["delta" if "GradientDescent" in family else "grad"] = tf.constant(random.randn(3, 2))
        updates.append(getattr(tf.raw_ops, prefix + family)(**inputs))
    with new_session() as session:
        session.run(tf.global_variables_initializer())
        session.run(updates)
        return _variables(tf, session)


def schedules(tf, new_session):
    train, step = tf.train, tf.placeholder(tf.int64, [])
    rates = {
        "polynomial": train.polynomial_decay(0.5, step, 10, 0.1, 2.0),
        "polynomial_cycle": train.polynomial_decay(0.5, step, 10, cycle=True),
        "cosine": train.cosine_decay(0.5, step, 10, 0.1),
        "restarts": train.cosine_decay_restarts(0.5, step, 4, 2.0, 0.7, 0.1),
        "even_restarts": train.cosine_decay_restarts(0.5, step, 4, 1.0, 0.7),
        "linear_cosine": train.linear_cosine_decay(0.5, step, 10, 1.5, 0.1, 0.2),
        "noiseless": train.noisy_linear_cosine_decay(0.5, step, 10, 0.0, 0.5, 1.5, 0.1, 0.2),
        "piecewise": train.piecewise_constant(step, [3, 10], [1.0, 0.5, 0.1]),
    }
    for name in ("exponential_decay", "natural_exp_decay", "inverse_time_decay"):
        rates[name] = getattr(train, name)(0.5, step, 4, 0.7)
        rates[name + "_staircase"] = getattr(train, name)(0.5, step, 4, 0.7, staircase=True)
    with new_session() as session:
        runs = [session.run(rates, {step: value}) for value in (0, 3, 4, 10, 11, 12, 28, 33)]
    return {name: [run[name] for run in runs] for name in rates}


def averages(tf, use_resource, new_session):
    """Averages of a variable and a tensor after each of three steps, inside scopes."""
    step = tf.train.get_or_create_global_step()
    with tf.variable_scope("s", use_resource=use_resource), tf.name_scope("n"):
        w = tf.get_variable("w", initializer=[1.0, 2.0])
        with tf.control_dependencies([tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(w * w), step)]):
            doubled = tf.multiply(w, 2.0, name="doubled")
            updates = [
                tf.train.ExponentialMovingAverage(0.9).apply([w, doubled]),
                tf.train.ExponentialMovingAverage(0.9, zero_debias=True).apply([w, doubled]),
                tf.train.ExponentialMovingAverage(0.3, step, name="young").apply([w]),
            ]
    with new_session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(3):
            session.run(updates)
        return _variables(tf, session)


def case(function, *arguments):
    def rounded(b):
        results = function(b.tf, *arguments, b.bare_session)
        return {name: [float(f"{number:.9g}") for number in np.ravel(results[name])] for name in sorted(results)}

    return rounded


KINDS = {"ref": False, "resource": True}
PREFIXES = ("Apply", "SparseApply", "ResourceApply", "ResourceSparseApply")
CASES = {
    **{f"{kind} {name}": case(optimizer_steps, name, KINDS[kind]) for kind in KINDS for name in OPTIMIZERS},
    **{prefix: case(raw_updates, prefix) for prefix in PREFIXES},
    "schedules": case(schedules),
    **{f"averages {kind}": case(averages, KINDS[kind]) for kind in KINDS},
}
COMPILED = ("ref", *PREFIXES, "schedules", "averages")
TOLERANCES = {"": 2e-5, "Apply": 1e-8}  # The update ops run in float64, and the record has nine digits.
