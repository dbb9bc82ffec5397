"""Evaluates the expressions in same.txt and different.txt. It also runs under TensorFlow's Python 3.7."""

import collections
import contextlib
import pathlib

import numpy as np


def read(file_name):
    """Returns the (expression, outcome) pairs of a table."""
    lines = pathlib.Path(__file__).with_name(file_name).read_text().splitlines()
    return [tuple(line.split(" => ")) for line in lines if line and not line.startswith("#")]


def outcome(tf, expression):
    """Returns the text of what the expression gives in a fresh graph, or the name of what it raises."""

    def contents(tensor):
        value = (
            tensor.op.attrs["value"] if hasattr(tensor.op, "attrs") else tf.make_ndarray(tensor.op.get_attr("value"))
        )
        return tensor.dtype, value.tolist()

    def within(*scopes):
        with contextlib.ExitStack() as stack:
            for scope in scopes:
                stack.enter_context(scope)
            return tf.constant(0)

    names = {
        "tf": tf,
        "np": np,
        "collections": collections,
        "within": within,
        "C": lambda *args, **kwargs: contents(tf.constant(*args, **kwargs)),
        "V": lambda *args, **kwargs: contents(tf.convert_to_tensor(*args, **kwargs)),
        "S": tf.TensorShape,
        "D": tf.Dimension,
        "G": tf.get_default_graph,
        "P": tf.DeviceSpec.from_string,
    }
    with tf.Graph().as_default():
        try:
            return ascii(eval(expression, names))
        except Exception as error:
            return type(error).__name__
