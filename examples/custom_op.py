"""A new op, with its lowering and its gradient, tested as minigraph's own are. It fuses like any other."""

import numpy as np
from minigraph.extend import FLOATING, Value, op, prim, unchanged

import minigraph as tf
from minigraph import testing


@op("Snake", dtypes=FLOATING, shape=unchanged)
def snake(x: Value, *, frequency: float = 1.0) -> Value:
    """An activation for periodic signals: `x + sin(frequency * x) ** 2 / frequency`."""
    wave = prim.sin(frequency * x)
    return x + wave * wave / frequency


@snake.gradient
def snake_gradient(op, grad):
    return grad * (1 + tf.sin(2 * op.get_attr("frequency") * op.inputs[0]))


def main():
    points = np.linspace(-3, 3, 64).reshape(8, 8)
    found = testing.run_fed(lambda x: snake(x, frequency=2.0), points)
    testing.assert_close(found, points + np.sin(2 * points) ** 2 / 2)
    testing.check_gradients(lambda x: snake(x, frequency=2.0), points, order=2)

    x = tf.placeholder(tf.float32, [8, 8])
    print(tf.Session().explain(snake(tf.matmul(x, x)), {x: points}).summary())


if __name__ == "__main__":
    main()
