"""What the tests of checkpoints share."""

import json
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf

DATA = Path(__file__).parent / "data"


def cases(key):
    """The folder and the case, for each case in `data` that has this field."""
    found = [(file.parent, json.loads(file.read_text())["cases"]) for file in sorted(DATA.glob("*/expected.json"))]
    return [pytest.param(folder, case, id=folder.name) for folder, listed in found for case in listed if key in case]


def expected_array(tensor, dtype):
    decode = {"O": bytes.fromhex, "c": lambda pair: complex(*pair)}.get(dtype.kind, lambda value: value)
    return np.array([decode(value) for value in tensor["values"]], dtype).reshape(tensor["shape"])


def mutate(data, generator):
    start = generator.randrange(len(data) + 1)
    replacement = generator.choice([generator.randbytes(1), generator.randbytes(1), b"", b"\xff" * 7 + b"\x7f", b"\0"])
    return data[:start] + replacement + data[start + generator.choice([0, 1, 1, 1, 4, len(data)]) :]


def initialized_session():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def saved(prefix, **values):
    """Writes a name-based checkpoint. Two underscores in a keyword stand for a slash."""
    with tf.Graph().as_default():
        saver = tf.train.Saver({name.replace("__", "/"): tf.Variable(value) for name, value in values.items()})
        return saver.save(initialized_session(), prefix, write_meta_graph=False)


def prefixes(folder="."):
    return sorted(path.stem for path in Path(folder).glob("*.index"))
