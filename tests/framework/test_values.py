import collections
import copy
import operator
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import minigraph.framework as tf
from minigraph.framework import hooks
from minigraph.framework.conversion import convert


@pytest.fixture
def recorded_operators(monkeypatch):
    class Recorder(dict):
        def __missing__(self, key):
            return lambda *operands: (key, *operands)

    monkeypatch.setattr(hooks, "operators", Recorder())


@pytest.mark.usefixtures("recorded_operators")
@pytest.mark.parametrize(
    "key", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor"]
)
@pytest.mark.parametrize("other", [2, np.float32(2), np.ones(2)], ids=type)
def test_binary_operators_keep_the_order_of_their_operands(key, other):
    x, function = tf.constant(1.0), getattr(operator, f"__{key}__")
    assert function(x, other) == (key, x, other)
    assert function(other, x) == (key, other, x)


@pytest.mark.usefixtures("recorded_operators")
def test_other_operators():
    x = tf.constant(1.0)
    assert [x < 1, x <= 1, x > 1, x >= 1, x[1]] == [(key, x, 1) for key in ("lt", "le", "gt", "ge", "getitem")]
    assert [-x, abs(x), ~x] == [("neg", x), ("abs", x), ("invert", x)]
    size = tf.Dimension(2)
    assert size * x == ("mul", size, x)


def test_a_constant_owns_a_read_only_copy():
    source = np.zeros((2, 3)).T
    held = tf.constant(source).op.attrs["value"]
    source += 1
    assert not held.any()
    assert held.flags.c_contiguous
    assert not held.flags.writeable


def test_a_filled_constant_is_not_expanded():
    held = tf.constant(7, shape=[10**6, 10**6]).op.attrs["value"]
    assert (held.shape, held.strides, held[5, 5]) == ((10**6, 10**6), (0, 0), 7)


def test_bfloat16_rounds():
    assert tf.constant([1.001, 257], tf.bfloat16).op.attrs["value"].astype(float).tolist() == [1, 256]


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="dense tensor"):
        tf.constant(loop)


def test_constants_go_through_the_dispatch_hook(monkeypatch):
    monkeypatch.setattr(hooks, "dispatch", lambda op_type, *rest: SimpleNamespace(outputs=[op_type]))
    assert tf.constant(1) == "Const"


def test_conversion_functions_run_by_priority_until_one_accepts():
    class Box:
        pass

    calls = []

    def register(label, priority, result):
        def function(value, dtype=None, name=None, as_ref=False):
            calls.append((label, as_ref))
            return result

        tf.register_tensor_conversion_function(Box, function, priority)

    tensor = tf.constant(1)
    register("late", 100, tensor)
    register("never", 100, None)
    register("early", 50, NotImplemented)
    assert convert(Box(), as_ref=True) is tensor
    assert calls == [("early", True), ("late", True)]
    with pytest.raises(RuntimeError, match="incompatible dtype"):
        convert(Box(), tf.float32)
    register("broken", 0, 1)
    with pytest.raises(RuntimeError, match="non-Tensor"):
        convert(Box())


def test_a_reference_converts_to_its_base_type(graph):
    [reference] = graph.add_op("VariableV2", [], [tf.float32.as_ref], {}).outputs
    assert reference.dtype.is_ref
    assert tf.convert_to_tensor(reference, tf.float32) is reference


def test_indexed_slices_stay_sparse(graph):
    slices = tf.IndexedSlices(tf.constant([1.0]), tf.constant([0]))
    assert tf.convert_to_tensor_or_indexed_slices(slices, tf.float32) is slices
    with pytest.raises(ValueError, match="requested dtype int32"):
        tf.convert_to_tensor_or_indexed_slices(slices, tf.int32)
    assert tf.nest.flatten([slices]) == [slices]
    assert tf.nest.flatten([slices], expand_composites=True) == [slices.values, slices.indices]
    consumer = graph.add_op("Node", [slices.values, slices.indices], [], {})
    assert slices.consumers() == [consumer]


def test_types_and_shapes_survive_copying():
    assert pickle.loads(pickle.dumps(tf.float32.as_ref)) is tf.float32.as_ref
    assert copy.deepcopy(tf.string) is tf.string
    assert pickle.loads(pickle.dumps(tf.TensorShape([None, 2]))).sizes == (None, 2)
    assert np.dtype("float32") == tf.float32


def test_nest_rebuilds_each_kind_of_structure():
    class Pair:
        __attrs_attrs__ = (SimpleNamespace(name="left"), SimpleNamespace(name="right"))

        def __init__(self, left, right):
            self.left, self.right = left, right

    point = collections.namedtuple("Point", "x y")
    packed = tf.nest.pack_sequence_as([Pair(0, point(0, 0)), collections.OrderedDict(b=0, a=0)], range(5))
    assert (packed[0].left, packed[0].right.y) == (0, 2)
    assert packed[1] == collections.OrderedDict(b=4, a=3)
