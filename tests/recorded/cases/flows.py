"""The bijectors that have variables."""

LOOKED_UP = ["tf.contrib.distributions.bijectors"]


def flow(make, shape=(4, 3)):
    def case(b):
        c = b.contrib.distributions
        made = c.TransformedDistribution(c.Normal(0.0, 1.0), make(b, c.bijectors), event_shape=shape[1:])
        x, z = (b.x(*shape) for _ in range(2))
        return b.observe(b.renamed([made.log_prob(x), made.bijector.forward(z)]))

    return case


def normalizing(make, shape):
    """Apart from the other flows, since the logarithm of a random gain would be NaN."""

    def case(b):
        tf, c = b.tf, b.contrib.distributions
        bijector, x = make(b, c.bijectors), b.x(*shape, unknown=0)
        chain = c.bijectors.Chain([c.bijectors.AffineScalar(1.0), bijector])
        log_prob = c.TransformedDistribution(c.Normal(0.0, 1.0), chain, event_shape=shape[1:]).log_prob(x)
        gamma, updates = bijector.batchnorm.gamma, tf.get_collection("update_ops")
        results = [
            log_prob,
            *tf.gradients(log_prob, [x, gamma]),
            bijector.forward(x),
            (gamma.constraint or abs)(gamma - 1),
        ]
        results.append(bijector.forward_log_det_jacobian(x * 2, 1))
        with b.session() as session:
            gamma.load([0.5, 2, 3], session)
            session.run(updates, b.feeds)
            found = [each.ravel().tolist() for each in session.run(results, b.feeds)]
        return {"names": b.graph_facts()["variables"], "updates": len(updates), "values": found}

    return case


def masks(b):
    bi, x = b.contrib.distributions.bijectors, b.x(2, 4)
    for blocks, units, exclusive in [(4, 8, True), (4, 6, False), (3, 7, True)]:
        bi.masked_dense(x, units, blocks, exclusive, b.tf.ones_initializer())
    kernels = b.tf.trainable_variables()[::2]
    return {**b.graph_facts(), "values": b.value([kernels, [w.constraint(w + 2) for w in kernels]])}


def autoregressive(bi, **options):
    return bi.masked_autoregressive_default_template([6, 6], **options)


CASES = {
    "real nvp": flow(lambda b, bi: bi.Chain([bi.RealNVP(n, bi.real_nvp_default_template([5])) for n in (1, 2)])),
    "nice": flow(
        lambda b, bi: bi.RealNVP(1, bi.real_nvp_default_template([5], True, b.tf.tanh, "n", use_bias=False), True)
    ),
    "masked flow": flow(lambda b, bi: bi.MaskedAutoregressiveFlow(autoregressive(bi, log_scale_max_clip=0.1))),
    "masked flow, inverted": flow(
        lambda b, bi: bi.Invert(bi.MaskedAutoregressiveFlow(autoregressive(bi, shift_only=True), True))
    ),
    "masked flow, unrolled": flow(
        lambda b, bi: bi.MaskedAutoregressiveFlow(autoregressive(bi, log_scale_min_clip=0.0), unroll_loop=True)
    ),
    "masks": masks,
    "batch norm": normalizing(lambda b, bi: bi.BatchNormalization(), (4, 3)),
    "batch norm, of images": normalizing(
        lambda b, bi: bi.BatchNormalization(b.layers.BatchNormalization(1, center=False, fused=False), False),
        (2, 3, 2, 2),
    ),
    "bad real nvp": flow(lambda b, bi: bi.RealNVP(3, bi.real_nvp_default_template([5]))),
}
