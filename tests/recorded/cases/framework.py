"""Cases for dtypes, shapes, constants, names, devices and nests: what an expression gives, or what it raises.

Each is a line of framework.txt, over the short names that `outcome` defines.
"""

import collections
import contextlib
from pathlib import Path

import numpy as np


def outcome(tf, expression):
    def contents(tensor):
        return tensor.dtype, tf.make_ndarray(tensor.op.get_attr("value")).tolist()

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
    try:
        return ascii(eval(expression, names))
    except Exception as error:
        return type(error).__name__


def case_of(expression):
    return lambda bench: {"gives": outcome(bench.tf, expression)}


LINES = Path(__file__).with_suffix(".txt").read_text().splitlines()
CASES = {line: case_of(line) for line in LINES if line and not line.startswith("#")}
