"""A class-conditional Wasserstein GAN with a gradient penalty, fed by queues from a TFRecord file."""

import os

import numpy as np
import tensorflow as tf
import tensorflow.contrib.slim as slim
from tensorflow.python.training import moving_averages

flags = tf.app.flags
flags.DEFINE_string("train_dir", "gan", "Where data, checkpoints and summaries go.")
flags.DEFINE_integer("steps", 6, "Generator updates.")
flags.DEFINE_integer("batch_size", 8, "Images in a batch.")
flags.DEFINE_float("penalty", 10.0, "Weight of the gradient penalty.")
FLAGS = flags.FLAGS
CLASSES = 3


def write_images(path):
    random = np.random.RandomState(0)
    with tf.python_io.TFRecordWriter(path) as writer:
        for index in range(40):
            label = index % CLASSES
            image = random.randint(0, 80 * (label + 1), (8, 8, 3)).astype(np.uint8)
            feature = {
                "image": tf.train.Feature(bytes_list=tf.train.BytesList(value=[image.tobytes()])),
                "label": tf.train.Feature(int64_list=tf.train.Int64List(value=[label])),
            }
            writer.write(tf.train.Example(features=tf.train.Features(feature=feature)).SerializeToString())


def read_batch(path):
    _, record = tf.TFRecordReader().read(tf.train.string_input_producer([path], shuffle=False))
    features = tf.parse_single_example(
        record, {"image": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}
    )
    image = tf.to_float(tf.reshape(tf.decode_raw(features["image"], tf.uint8), [8, 8, 3])) / 127.5 - 1
    return tf.train.batch([image, tf.to_int32(features["label"])], FLAGS.batch_size)


def conditional_batch_norm(x, labels, name):
    depth = x.get_shape()[-1].value
    with tf.variable_scope(name):
        gamma = tf.get_variable("gamma", [CLASSES, depth], initializer=tf.ones_initializer())
        beta = tf.get_variable("beta", [CLASSES, depth], initializer=tf.zeros_initializer())
        mean, variance = tf.nn.moments(x, [0, 1, 2], keep_dims=True)
        for kind, value in ("mean", mean), ("variance", variance):
            average = tf.get_variable("moving_" + kind, [depth], initializer=tf.ones_initializer(), trainable=False)
            update = moving_averages.assign_moving_average(average, tf.squeeze(value), 0.9, zero_debias=False)
            tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, update)
        offset, scale = (tf.nn.embedding_lookup(table, labels)[:, None, None, :] for table in (beta, gamma))
        return tf.nn.batch_normalization(x, mean, variance, offset, scale, 1e-5)


def generator(noise, labels):
    initializer = slim.variance_scaling_initializer(seed=1)
    layers = [slim.fully_connected, slim.conv2d, slim.conv2d_transpose]
    with tf.variable_scope("generator"), slim.arg_scope(layers, activation_fn=None, weights_initializer=initializer):
        net = tf.reshape(slim.fully_connected(noise, 4 * 4 * 8, biases_initializer=None), [-1, 4, 4, 8])
        net = tf.nn.relu(conditional_batch_norm(net, labels, "norm1"))
        net = slim.conv2d_transpose(net, 8, 4, stride=2, biases_initializer=None)
        net = tf.nn.relu(conditional_batch_norm(net, labels, "norm2"))
        return slim.conv2d(net, 3, 3, activation_fn=tf.tanh)


def critic(images, labels):
    initializer = tf.contrib.layers.xavier_initializer(seed=2)
    with tf.variable_scope("critic", reuse=tf.AUTO_REUSE):
        net = slim.conv2d(images, 8, 3, 2, activation_fn=None, weights_initializer=initializer, scope="conv")
        net = tf.nn.leaky_relu(tf.contrib.layers.layer_norm(net, scope="norm"))
        net = slim.flatten(slim.avg_pool2d(net, 2))
        classes = tf.get_variable("classes", [CLASSES, net.shape[1]], initializer=initializer)
        score = tf.layers.dense(net, 1, use_bias=False, kernel_initializer=initializer, name="score")
        return score[:, 0] + tf.reduce_sum(net * tf.gather(classes, labels), axis=1)


def main(_):
    tf.gfile.MakeDirs(FLAGS.train_dir)
    path = os.path.join(FLAGS.train_dir, "images.tfrecords")
    write_images(path)
    real, labels = read_batch(path)
    fake = generator(tf.random_normal([FLAGS.batch_size, 6], seed=3), labels)
    mixed = real + tf.random_uniform([FLAGS.batch_size, 1, 1, 1], seed=4) * (fake - real)
    slopes = tf.sqrt(
        tf.reduce_sum(tf.square(tf.gradients(critic(mixed, labels), [mixed])[0]), reduction_indices=[1, 2, 3])
    )
    penalty = tf.reduce_mean((slopes - 1.0) ** 2)
    generator_loss = -tf.reduce_mean(critic(fake, labels))
    critic_loss = -generator_loss - tf.reduce_mean(critic(real, labels)) + FLAGS.penalty * penalty

    global_step = tf.train.get_or_create_global_step()
    # No gradient needs the scores, so TensorFlow would be free to compute them from weights that it has just updated.
    with tf.control_dependencies([critic_loss]):
        train_critic = tf.train.AdamOptimizer(0.01, beta1=0.0, beta2=0.9).minimize(
            critic_loss, var_list=slim.get_trainable_variables("critic")
        )
    with tf.control_dependencies([generator_loss, *tf.get_collection(tf.GraphKeys.UPDATE_OPS)]):
        train_generator = tf.train.AdamOptimizer(0.01, beta1=0.0, beta2=0.9).minimize(
            generator_loss, global_step, tf.trainable_variables("generator")
        )
    summaries = tf.summary.merge([tf.summary.scalar("penalty", penalty), tf.summary.image("samples", fake)])

    supervisor = tf.train.Supervisor(logdir=FLAGS.train_dir, summary_op=None, save_model_secs=0, save_summaries_secs=0)
    with supervisor.managed_session() as sess:
        for step in range(FLAGS.steps):
            _, critic_value, penalty_value, summary = sess.run([train_critic, critic_loss, penalty, summaries])
            _, generator_value = sess.run([train_generator, generator_loss])
            supervisor.summary_computed(sess, summary, step)
            print("losses", critic_value, penalty_value, generator_value)
        supervisor.saver.save(sess, supervisor.save_path, global_step=global_step)


if __name__ == "__main__":
    tf.app.run()
