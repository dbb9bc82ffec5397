"""Uses of `contrib.opt`, `contrib.training` and `contrib.summary`."""

import glob
import tempfile

import numpy as np

ROWS = [2, 0, 2]


def model(b, function=None):
    """A loss whose gradients are dense and sparse, for both kinds of variable."""
    tf, start = b.tf, np.linspace(-1, 2, 8, dtype="float32").reshape(4, 2)
    variables = [tf.Variable(start + i, name=name, use_resource=i % 2 == 1) for i, name in enumerate("abcd")]
    b.rows = b.fed(ROWS)
    parts = variables[:2] + [tf.gather(each, b.rows) for each in variables[2:]]
    return sum(tf.reduce_sum((function or tf.sin)(3 * part)) for part in parts), variables


def after_steps(b, step, first_rows=ROWS, then=lambda session: None):
    with b.session() as session:
        for rows in (first_rows, [1], [3, 2]):
            session.run(step, {**b.feeds, b.rows: rows})
        then(session)
        values = session.run({each.op.name: each for each in b.tf.global_variables()})
    return {name: np.ravel(value).tolist() for name, value in values.items()}


def trained(make, count=4, first_rows=ROWS, **options):
    def case(b):
        loss, variables = model(b)
        step = b.tf.train.get_or_create_global_step()
        optimizer = make(b.contrib.opt, b.tf.train, variables)
        chosen = {key: [variables[i] for i in indices] for key, indices in options.items()}
        pairs = optimizer.compute_gradients(loss, variables[:count])
        # In TensorFlow, weight decay races with the gradients.
        with b.tf.control_dependencies([getattr(gradient, "values", gradient) for gradient, _ in pairs]):
            update = optimizer.apply_gradients(pairs, step, **chosen)
        return after_steps(b, update, first_rows)

    return case


def minimized_with_a_list(b):
    loss, variables = model(b, b.tf.negative)
    return after_steps(b, b.contrib.opt.MomentumWOptimizer(0.1, 0.1, 0.5).minimize(loss, decay_var_list=variables[:1]))


def swapped(b):
    optimizer = b.contrib.opt.MovingAverageOptimizer(b.tf.train.GradientDescentOptimizer(0.1), 0.5)
    step, swapping, plain = optimizer.minimize(model(b)[0]), optimizer.swapping_saver(), b.tf.train.Saver()
    with tempfile.TemporaryDirectory() as folder:
        return after_steps(
            b, step, then=lambda session: plain.restore(session, swapping.save(session, folder + "/model"))
        )


def frozen_accumulators(b):
    optimizer, loss = b.contrib.opt.RegAdagradOptimizer(0.1), model(b)[0]
    with optimizer.avoid_updating_slots():
        return after_steps(b, optimizer.minimize(loss))


def multitask(b):
    optimizer = b.contrib.opt.MultitaskOptimizerWrapper(b.tf.train.MomentumOptimizer(0.1, 0.9))
    loss, variables = model(b)
    pairs = optimizer.compute_gradients(loss * b.tf.cast(b.rows[0] > 1, "float32"), variables[:2])
    pairs, _ = b.contrib.opt.clip_gradients_by_global_norm(pairs, 2.0)
    return after_steps(b, optimizer.apply_gradients(pairs))


def train_op(b):
    training, optimizer = b.contrib.training, b.tf.train.GradientDescentOptimizer(0.1)
    clip = training.clip_gradient_norms_fn(0.5)
    return after_steps(b, training.create_train_op(model(b)[0], optimizer, transform_grads_fn=clip))


def events(b, folder):
    found = [event for path in sorted(glob.glob(folder + "/events*")) for event in b.tf.train.summary_iterator(path)]
    values = [(event.step, value) for event in found for value in event.summary.value]
    return sorted([step, value.tag, value.WhichOneof("value"), value.simple_value] for step, value in values)


def train_and_evaluate(b):
    tf, training, facts = b.tf, b.contrib.training, {}
    with tempfile.TemporaryDirectory() as folder:
        step = training.create_train_op(tf.exp(tf.Variable(1.0, name="w")), tf.train.GradientDescentOptimizer(0.1))
        facts["loss"] = float(training.train(step, folder, hooks=[tf.train.StopAtStepHook(3)]))
        path = training.wait_for_new_checkpoint(folder)
        facts["no other"] = training.wait_for_new_checkpoint(folder, path, timeout=0)
        for evaluate, where, options in (
            (training.evaluate_once, path, {}),
            (training.evaluate_repeatedly, folder, {"max_number_of_evaluations": 1}),
        ):
            with tf.Graph().as_default():
                total = tf.Variable(0.0, collections=["local_variables"])
                tf.summary.scalar("total", total)
                hooks = [training.StopAfterNEvalsHook(4), training.SummaryAtEndHook(folder + "/eval")]
                add = total.assign_add(tf.Variable(0.0, name="w"))
                facts[str(options)] = float(evaluate(where, eval_ops=add, final_ops=total, hooks=hooks, **options))
        tf.summary.FileWriterCache.clear()
        return {**facts, "events": events(b, folder + "/eval")}


def bucketed(b):
    tf, found = b.tf, []
    length = tf.train.range_input_producer(9, 1, shuffle=False).dequeue()
    batch = b.contrib.training.bucket_by_sequence_length(
        length, {"x": tf.range(length), "y": length}, 2, [3, 7], dynamic_pad=True, allow_smaller_final_batch=True
    )
    shapes = [batch[0].shape.as_list(), batch[1]["x"].shape.as_list()]
    with tf.train.MonitoredSession() as session:
        while not session.should_stop():
            lengths, padded = session.run(batch)
            found.append([lengths.tolist(), padded["x"].tolist()])
    return {"shapes": shapes, "batches": sorted(found)}


def placed(b):
    tf, training, devices = b.tf, b.contrib.training, []
    for strategy in training.RandomStrategy(3, 1), training.GreedyLoadBalancingStrategy(3, training.byte_size_load_fn):
        with tf.device(tf.train.replica_device_setter(3, ps_strategy=strategy)):
            devices += [tf.Variable(tf.zeros([size])).device for size in (5, 1, 2, 3, 1, 1)]
    return {"devices": devices}


def summarized(b):
    tf, summary, step = b.tf, b.contrib.summary, b.tf.train.get_or_create_global_step()
    with tempfile.TemporaryDirectory() as folder:
        writer = summary.create_file_writer(folder)
        summary.scalar("no writer", 1.0)
        with writer.as_default():
            summary.scalar("not recorded", 1.0)
            with summary.record_summaries_every_n_global_steps(2), tf.name_scope("outer"):
                summary.scalar("loss", step * 2)
                summary.scalar("loss", 5.0, "family")
                summary.image("picture", tf.ones([2, 2, 2, 1]), max_images=1)
            with summary.always_record_summaries():
                summary.histogram("spread", [1.0, 2.0], step=7)
                summary.audio("sound", tf.zeros([1, 4]), 8000.0, 2)
                summary.generic("whole", tf.constant([1, 2]))
                with summary.never_record_summaries():
                    summary.scalar("never", 1.0)
            with b.session() as session:
                summary.initialize(tf.get_default_graph(), session)
                wrote = []
                for number in range(3):
                    step.load(number, session)
                    wrote.append([bool(each) for each in session.run(summary.all_summary_ops())])
                session.run(summary.flush())
                session.run(writer.close())
        return {"wrote": wrote, "events": events(b, folder)}


def settings(text):
    def case(b):
        training = b.contrib.training
        given = {"n": 1, "rate": 0.5, "name": "a", "on": True, "sizes": [1, 2], "words": ["x"]}
        names = {"h": training.HParams(**given), "HParams": training.HParams, "parse_values": training.parse_values}
        try:
            return {"result": repr(eval(text, names)), "after": repr(sorted(names["h"].values().items()))}
        except (KeyError, ValueError) as error:
            return {"error": type(error).__name__}

    return case


SETTINGS = """
h
str(h)
h.parse("n=3,rate=1e-2, name=b c,on=false,sizes=[4, 5 6],words=[p,q]").n
h.parse("on=0,rate=2,name=").on
h.parse("n = 3,")
h.parse("")
h.parse("n=1.5")
h.parse("on=yes")
h.parse("other=1")
h.parse("n=1,n=2")
h.parse("n=[1]")
h.parse("sizes=1")
h.parse("sizes=[]")
h.parse("sizes[0]=1")
h.parse("n")
parse_values("a[1]=2,a[3]=4,b.c=-1.5,d=1", {"a": int, "b.c": float}, True)
parse_values("a[1]=2,a[1]=4", {"a": int})
parse_values("a=2,a[1]=4", {"a": int})
parse_values("a[1]=2,a=[4]", {"a": int})
parse_values("a[1]=[2]", {"a": int})
h.set_hparam("rate", 2)
h.set_hparam("n", 2.0)
h.set_hparam("n", True)
h.set_hparam("on", 1)
h.set_hparam("name", 1)
h.set_hparam("rate", "1")
h.set_hparam("rate", None)
h.set_hparam("sizes", (3, 4))
h.set_hparam("other", 1)
HParams(x=None).override_from_dict({"x": "any"}).x
HParams(x=(1, 2), y={"a": 1}).override_from_dict({"x": [3], "y": {"b": 2}}).values()
h.add_hparam("more", 2.5)
h.add_hparam("n", 2)
h.add_hparam("parse", 2)
h.add_hparam("none", [])
h.del_hparam("n"), h.del_hparam("other"), "n" in h, "on" in h
h.get("n"), h.get("other"), h.get("other", 2), h.get("rate", 1), h.get("sizes", [3])
h.get("n", "a")
h.get("sizes", 1)
h.to_json(sort_keys=True, separators=(",", ":"))
h.parse_json('{"n": 4, "rate": 1, "words": ["y", "z"]}').n
h.set_from_map({"n": 2}).n, h.set_model_structure("s"), h.get_model_structure()
[h.to_proto().hparam[name].SerializeToString() for name in sorted(h.values())]
sorted(HParams.from_proto(h.to_proto()).values().items())
HParams(h.to_proto(), x=1)
"""
ADAM = (0.1, 0.8, 0.9, 0.01)
CASES = {
    "lazy adam": trained(lambda opt, *_: opt.LazyAdamOptimizer(*ADAM)),
    "nadam": trained(lambda opt, *_: opt.NadamOptimizer(*ADAM)),
    "adamax": trained(lambda opt, *_: opt.AdaMaxOptimizer(*ADAM)),
    "adam by step": trained(lambda opt, train, _: opt.AdamGSOptimizer(train.get_global_step(), *ADAM)),
    "lazy adam by step": trained(lambda opt, train, _: opt.LazyAdamGSOptimizer(train.get_global_step(), *ADAM)),
    "adamw": trained(lambda opt, *_: opt.AdamWOptimizer(0.05, *ADAM)),
    "momentumw": trained(lambda opt, *_: opt.MomentumWOptimizer(0.05, 0.1, 0.9), decay_var_list=[1, 2]),
    "minimize with a decay list": minimized_with_a_list,
    "extended": trained(
        lambda opt, train, _: opt.extend_with_decoupled_weight_decay(train.AdagradOptimizer)(0.05, learning_rate=0.1)
    ),
    "lars": trained(lambda opt, *_: opt.LARSOptimizer(0.1, 0.8, 0.05, 0.5, 0.01, use_nesterov=True)),
    "lars skipping": trained(lambda opt, *_: opt.LARSOptimizer(0.1, skip_list=["a"])),
    "add sign": trained(lambda opt, *_: opt.AddSignOptimizer(0.3, 1.5, 0.7), 3),
    "power sign": trained(lambda opt, *_: opt.PowerSignOptimizer(0.1, 2.0, 0.7, lambda step: 0.5), 3),
    "frozen accumulators": frozen_accumulators,
    "averaged and swapped": swapped,
    "clipped variables": trained(
        lambda opt, train, variables: opt.VariableClippingOptimizer(
            train.GradientDescentOptimizer(0.1), {variables[0]: [0], variables[2]: [1]}, 1.5
        ),
        first_rows=[2, 0],  # TensorFlow overshoots on a row that is named twice.
    ),
    "multitask": multitask,
    "train op": train_op,
    "train and evaluate": train_and_evaluate,
    "bucketed": bucketed,
    "placed": placed,
    "summarized": summarized,
    **{line: settings(line) for line in SETTINGS.strip().splitlines()},
}
