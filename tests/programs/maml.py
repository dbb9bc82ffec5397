"""Model-agnostic meta-learning of sine waves: `map_fn` over tasks, differentiated through the inner updates."""

import os

import numpy as np
import tensorflow as tf
from tensorflow.contrib.layers.python import layers as tf_layers
from tensorflow.python.platform import app, flags

flags.DEFINE_string("train_dir", "maml", "Where checkpoints and summaries go.")
flags.DEFINE_integer("iterations", 8, "Meta-updates.")
flags.DEFINE_integer("tasks", 4, "Tasks in a meta-batch.")
flags.DEFINE_integer("updates", 2, "Inner updates on each task.")
flags.DEFINE_float("update_lr", 0.02, "Step size of the inner updates.")
flags.DEFINE_bool("stop_grad", False, "Leaves out the second derivatives.")
FLAGS = flags.FLAGS
SHOTS, HIDDEN = 5, 12


def sample_tasks(random):
    amplitude, phase = random.uniform(0.1, 3, (2, FLAGS.tasks, 1, 1))
    x = random.uniform(-5, 5, (FLAGS.tasks, 2 * SHOTS, 1))
    y = amplitude * np.sin(x - phase)
    return x[:, :SHOTS], y[:, :SHOTS], x[:, SHOTS:], y[:, SHOTS:]


def make_weights():
    return {
        "w1": tf.Variable(tf.truncated_normal([3, HIDDEN], stddev=0.5, seed=1)),
        "w2": tf.Variable(tf.truncated_normal([HIDDEN, 1], stddev=0.5, seed=2)),
        "b2": tf.Variable(tf.zeros([1])),
    }


def error(x, y, weights, reuse):
    # With a single feature the normalization would cancel the weights, and Adam would follow rounding errors.
    x = tf.concat([x / 5, tf.sin(x), tf.cos(x)], 1)
    # Inside a loop, TensorFlow's second derivatives of the fused normalization are wrong.
    hidden = tf.nn.relu(tf_layers.batch_norm(tf.matmul(x, weights["w1"]), fused=False, reuse=reuse, scope="norm"))
    predicted = tf.matmul(hidden, weights["w2"]) + weights["b2"]
    return tf.reduce_mean(tf.square(tf.reshape(predicted, [-1]) - tf.reshape(y, [-1])))


def main(_):
    inputs = tuple(tf.placeholder(tf.float32, [None, None, 1]) for _ in range(4))
    with tf.variable_scope("model"):
        weights = make_weights()

        def learn_task(task, reuse=True):
            train_x, train_y, test_x, test_y = task
            fast, after = weights, []
            before = error(train_x, train_y, fast, reuse)
            for update in range(FLAGS.updates):
                grads = tf.gradients(error(train_x, train_y, fast, True) if update else before, list(fast.values()))
                if FLAGS.stop_grad:
                    grads = [tf.stop_gradient(grad) for grad in grads]
                fast = {key: fast[key] - FLAGS.update_lr * grad for key, grad in zip(fast, grads)}
                after.append(error(test_x, test_y, fast, True))
            return [before, after]

        # The variables of the normalization cannot be made inside the loop.
        learn_task([tensor[0] for tensor in inputs], reuse=False)
        dtypes = [tf.float32, [tf.float32] * FLAGS.updates]
        before, after = tf.map_fn(learn_task, elems=inputs, dtype=dtypes, parallel_iterations=FLAGS.tasks)

    losses = [tf.reduce_sum(loss) / tf.to_float(FLAGS.tasks) for loss in [before, *after]]
    optimizer = tf.train.AdamOptimizer(tf.placeholder_with_default(0.02, ()))
    pairs = optimizer.compute_gradients(losses[-1])
    train = optimizer.apply_gradients([(tf.clip_by_value(grad, -10, 10), variable) for grad, variable in pairs])
    for index, loss in enumerate(losses):
        tf.summary.scalar("Loss after step " + str(index), loss)
    summaries = tf.summary.merge_all()

    saver = tf.train.Saver(tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES), max_to_keep=10)
    sess = tf.InteractiveSession()
    writer = tf.summary.FileWriter(FLAGS.train_dir, sess.graph)
    tf.global_variables_initializer().run()
    random = np.random.RandomState(0)
    for iteration in range(FLAGS.iterations):
        _, values, summary = sess.run([train, losses, summaries], dict(zip(inputs, sample_tasks(random))))
        writer.add_summary(summary, iteration)
        print("losses", *values)
    saver.save(sess, os.path.join(FLAGS.train_dir, "model"))


if __name__ == "__main__":
    app.run()
