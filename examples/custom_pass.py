"""A pass that turns `log(exp(x))` into `x`, which cannot overflow, tested as minigraph's own are."""

import minigraph as tf
from minigraph import ir, testing
from minigraph.ir.primitives import Map


def cancel(node):
    match node:
        case ir.Node(Map("log"), [ir.Value(Map("exp"), [x])]):
            return x
    return None


class CancelLogExp(tf.passes.ProgramPass):
    name = "cancel-log-exp"

    def __call__(self, program):
        return ir.rewrite(program, cancel)


CASE = """
func @f(%x: f32[n]) {
  %e = exp %x
  %y = log %e
  return %y
}
// CHECK-NOT: log
// CHECK:     return %x
"""

if __name__ == "__main__":
    testing.check_pass(CancelLogExp(), CASE)

    x = tf.placeholder(tf.float32, [])
    passes = tf.passes.default_pipeline().insert_before("simplify", CancelLogExp())
    for session in (tf.Session(), tf.Session(passes=passes)):
        print(session.run(tf.log(tf.exp(x)), {x: 1000}))
