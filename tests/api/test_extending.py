"""Ops and passes from outside the package, and the checks that they are tested with."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from minigraph.extend import FLOATING, Value, host_op, op, prim, unchanged

import minigraph as tf
from minigraph import ir, testing

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(("name", "output"), [("custom_op", "from MatMul, Snake"), ("custom_pass", "inf\n1000.0\n")])
def test_each_example_works_in_under_forty_lines(name, output, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert output in capsys.readouterr().out
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) < 40


@op("WrongSlope", dtypes=FLOATING)
def wrong_slope(x: Value) -> Value:
    return prim.reduce("add", x * x, [0])


@wrong_slope.gradient
def _(op, grad):
    return grad * op.inputs[0]


@host_op("RowsSorted", out="T", shape=unchanged)
def rows_sorted(x: np.ndarray) -> np.ndarray:
    return np.sort(x)


def test_an_outside_op_has_shapes_checks_types_and_runs_eagerly():
    assert wrong_slope(tf.placeholder(tf.float32, [None, 3])).shape.as_list() == [3]
    with pytest.raises(TypeError, match="int32"):
        wrong_slope([1, 2])
    assert testing.run_fed(lambda x: wrong_slope(rows_sorted(x)), [[2.0, 1.0], [3.0, 0.0]]).tolist() == [1, 13]
    with tf.framework.modes.eager_mode():
        assert wrong_slope([1.0, 2.0]).numpy() == 5


def test_a_wrong_gradient_fails_the_check():
    with pytest.raises(AssertionError):
        testing.check_gradients(wrong_slope, [1.0, 2.0])


class Replace(tf.passes.GraphPass):
    name = "replace"

    def __init__(self, op_type, build):
        self.op_type, self.build = op_type, build

    def __call__(self, graph):
        return tf.passes.replace_ops(graph, self.op_type, self.build)


def replacing(op_type, build):
    return tf.passes.default_pipeline().insert_after("prune", Replace(op_type, build))


def test_replaced_ops_keep_their_names_also_in_loops_and_on_variables():
    passes = replacing("Square", lambda op, x: None if op.name == "kept" else x * x)
    v = tf.Variable(3.0)
    fetches = [tf.square(v, "one"), tf.square(v, "kept"), tf.while_loop(lambda x: x < 50, tf.square, [2.0])]
    assert testing.run(fetches, passes=passes) == [9, 9, 256]
    text = tf.Session(passes=passes).explain(tf.square(2.0, "two")).programs["name"]
    testing.filecheck(text, "CHECK: two/mul = Mul({{.*}} from two\nCHECK-NEXT: two = IdentityN(two/mul:0)")


def test_a_graph_pass_that_changes_values_or_types_is_caught():
    with pytest.raises(AssertionError):
        testing.run_fed(tf.square, [3.0], passes=replacing("Square", lambda op, x: x + x))
    with pytest.raises(ValueError, match=r"dtypes and shapes of `Square_1 = Square"):
        testing.run_fed(tf.square, [3.0], passes=replacing("Square", lambda op, x: tf.reduce_sum(x)))


class DropExp(tf.passes.ProgramPass):
    name = "drop-exp"

    def __call__(self, program):
        return ir.rewrite(program, lambda node: node.operands[0])


def test_check_pass_catches_wrong_values_unmet_checks_and_no_checks():
    text = "func @f(%x: f32[n]) {\n%y = exp %x\nreturn %y\n}\n"
    with pytest.raises(AssertionError, match="Not equal"):
        testing.check_pass(DropExp(), text + "// CHECK: return %x")
    with pytest.raises(AssertionError, match=r"(?s)tanh.*= exp %x"):
        testing.check_pass(tf.passes.Simplify(), text + "// CHECK: tanh")
    with pytest.raises(AssertionError, match="No check strings"):
        testing.check_pass([], text)
