"""Uses of recurrent cells and networks, which run on minigraph and on TensorFlow alike."""

LENGTHS = [4, 0, 2]


def step(b, cell, width=3):
    return cell(b.x(2, width), b.tf.nest.map_structure(lambda size: b.x(2, size), cell.state_size))


def sequences(b):
    return b.x(3, 5, 2, unknown=2)


def dynamic(b, cell, **options):
    return b.nn.dynamic_rnn(cell, sequences(b), **{"dtype": b.tf.float32, **options})


def steps(b, count=5):
    return [b.x(3, 2) for _ in range(count)]


def stack(b):
    cells = b.cells
    residual = cells.ResidualWrapper(cells.DeviceWrapper(cells.GRUCell(3), "/cpu:0"))
    return cells.MultiRNNCell([cells.DropoutWrapper(cells.LSTMCell(3), b.fed(1.0, "float32")), residual])


def dropped(b, *args, **options):
    cell = b.cells.MultiRNNCell([b.cells.LSTMCell(4), b.cells.GRUCell(4)])
    return step(b, b.cells.DropoutWrapper(cell, *args, seed=3, **options), width=2)


def own_cell(b):
    """In the old style: it overrides `__call__`, skips `__init__`, and has nested inputs, outputs and states."""
    tf = b.tf

    class Own(b.cells.RNNCell):
        state_size = (2, {"count": tf.TensorShape([]), "grid": tf.TensorShape([1, 2])})
        output_size = (2, tf.TensorShape([]))

        def __init__(self):
            pass

        def __call__(self, inputs, state, scope=None):
            with tf.variable_scope(scope or "own"):
                h = tf.tanh(tf.matmul(inputs[0] + state[0], tf.get_variable("w", [2, 2])) * inputs[1])
            rest = {"count": state[1]["count"] + 1, "grid": state[1]["grid"] + h[:, None]}
            return (h, rest["count"]), (h, rest)

    return Own()


def called_cell(b):
    """Overrides `call`, and makes its variables there."""

    class CalledCell(b.cells.RNNCell):
        state_size = output_size = 2

        def call(self, inputs, state):
            h = b.layers.dense(inputs, 2) + state * b.tf.get_variable("decay", [2])
            return h, h

    return CalledCell()


def weights_of_cells(b):
    cells = [called_cell(b), stack(b), b.cells.DropoutWrapper(b.cells.GRUCell(2))]
    for index, cell in enumerate(cells):
        for _ in range(2):
            dynamic(b, cell, scope=f"s{index}")
    return {**b.graph_facts(), "own": [[cell.name, *(v.name for v in cell.weights)] for cell in cells]}


def sharing(b):
    outputs = []
    for reuse in (None, True):
        with b.tf.variable_scope("model", reuse=reuse):
            outputs += dynamic(b, b.cells.GRUCell(2))
    with b.tf.variable_scope("model"):
        outputs += dynamic(b, b.cells.GRUCell(2, reuse=True))
    with b.tf.variable_scope("by_hand") as scope:
        cell = b.cells.BasicRNNCell(2, name="named")
        outputs += [step(b, cell), step(b, cell), b.cells.BasicRNNCell(2)(b.x(2, 3), b.x(2, 2), scope="given")]
        outputs += [
            called_cell(b)(b.x(2, 3), b.x(2, 2), "mine"),
            stack(b)(b.x(2, 3), stack(b).zero_state(2, "float32")),
        ]
        scope.reuse_variables()
        outputs += step(b, b.cells.BasicRNNCell(2, name="named", reuse=True))
    return b.graph_facts(outputs)


def first_values(b):
    with b.tf.variable_scope("s", initializer=b.tf.constant_initializer(3)):
        step(b, b.cells.GRUCell(2))
        step(b, b.cells.GRUCell(2, kernel_initializer="ones", bias_initializer=b.tf.constant_initializer(5), name="g"))
        step(b, b.cells.LSTMCell(2, True, initializer=b.tf.constant_initializer(7), num_proj=1))
        step(b, b.cells.BasicLSTMCell(2))
        step(b, b.cells.BasicRNNCell(2))
    return {"values": b.value(b.tf.global_variables())}


def sizes(b):
    cells = b.cells
    flat = cells.LSTMCell(3, num_proj=2, state_is_tuple=False)
    made = [flat, cells.BasicLSTMCell(2), stack(b), cells.MultiRNNCell([flat, cells.GRUCell(1)], False)]
    zeros = [cell.zero_state(size, "float32") for cell in made for size in (4, b.fed(4))]
    zeros += [own_cell(b).zero_state(b.tf.constant(2), "int32"), flat.get_initial_state(b.x(2, 3))]
    sizes = [repr((cell.state_size, cell.output_size)) for cell in made]
    return {**b.graph_facts(zeros), "sizes": sizes, "dtype": zeros[2].dtype.name}


def raw(b, with_structure):
    tf, cell, lengths = b.tf, b.cells.LSTMCell(3), b.fed(LENGTHS)
    inputs = b.x(5, 3, 2, unknown=2)

    def loop(time, output, state, total):
        if output is None:
            emitted = (tf.zeros([1]), tf.zeros([], tf.int32)) if with_structure else None
            return time >= lengths, inputs[0], cell.zero_state(tf.size(lengths), "float32"), emitted, 0.0
        emitted = (output[:, :1], tf.fill(tf.shape(lengths), time)) if with_structure else output
        return time >= lengths, inputs[time], state, emitted, total + tf.reduce_sum(output)

    arrays, state, total = b.nn.raw_rnn(cell, loop)
    results = [tf.nest.map_structure(lambda array: array.stack(), arrays), state, total]
    return tf.nest.map_structure(lambda each: tf.identity(each, "result"), results)


def saving(b):
    saved = []

    class Saver:
        def state(self, name):
            return b.x(3, 2)

        def save_state(self, name, value):
            saved.append(name)
            return b.tf.no_op()

    outputs = b.nn.static_state_saving_rnn(b.cells.LSTMCell(2), steps(b, 2), Saver(), ("c", "h"))
    return {**b.observe(outputs), "saved": saved}


CASES = {
    "basic": lambda b: step(b, b.cells.BasicRNNCell(2, "relu")),
    "gru": lambda b: step(b, b.cells.GRUCell(2)),
    "basic lstm": lambda b: step(b, b.cells.BasicLSTMCell(2, 0.5)),
    "basic lstm flat": lambda b: step(b, b.cells.BasicLSTMCell(2, state_is_tuple=False, activation=b.nn.elu)),
    "lstm": lambda b: step(b, b.cells.LSTMCell(2)),
    "lstm full": lambda b: step(b, b.cells.LSTMCell(4, True, 0.4, None, 2, 0.05)),
    "lstm sharded": lambda b: step(b, b.cells.LSTMCell(4, False, None, None, 2, None, 2, 2, 0.0, False)),
    "multi": lambda b: step(b, stack(b)),
    "multi flat": lambda b: step(b, b.cells.MultiRNNCell([b.cells.GRUCell(2), b.cells.BasicRNNCell(3)], False)),
    "multi repeated": lambda b: step(b, b.cells.MultiRNNCell([b.cells.GRUCell(3)] * 2)),
    "dropout": lambda b: dropped(b, input_keep_prob=0.7, output_keep_prob=0.6, state_keep_prob=b.fed(0.5, "float32")),
    "dropout variational": lambda b: dropped(b, 0.7, 0.6, 0.5, True, 2, "float32"),
    "dropout filtered": lambda b: dropped(b, state_keep_prob=0.5, dropout_state_filter_visitor=lambda part: True),
    "residual function": lambda b: step(b, b.cells.ResidualWrapper(b.cells.GRUCell(2), lambda x, y: x[:, :2] * y)),
    "dynamic": lambda b: dynamic(b, b.cells.BasicLSTMCell(3)),
    "dynamic lengths": lambda b: dynamic(b, stack(b), sequence_length=b.fed(LENGTHS, "int64")),
    "dynamic long lengths": lambda b: dynamic(b, b.cells.GRUCell(2), sequence_length=b.fed([9, 5, -1])),
    "dynamic zero lengths": lambda b: dynamic(b, b.cells.GRUCell(2), sequence_length=b.fed([0, 0, 0])),
    "dynamic time major": lambda b: b.nn.dynamic_rnn(
        b.cells.GRUCell(2), b.x(5, 3, 2, unknown=0), LENGTHS, b.x(3, 2), time_major=True, scope="t"
    ),
    "dynamic double": lambda b: b.nn.dynamic_rnn(b.cells.LSTMCell(2), b.x(3, 4, 2, dtype="float64"), dtype="float64"),
    "dynamic nested": lambda b: b.nn.dynamic_rnn(
        own_cell(b), (sequences(b), b.x(3, 5, 1, unknown=2)), b.fed(LENGTHS), dtype="float32"
    ),
    "dynamic called": lambda b: dynamic(b, called_cell(b)),
    "bidirectional": lambda b: b.nn.bidirectional_dynamic_rnn(
        b.cells.LSTMCell(2), b.cells.GRUCell(3), sequences(b), b.fed(LENGTHS), dtype="float32"
    ),
    "bidirectional time major": lambda b: b.nn.bidirectional_dynamic_rnn(
        b.cells.GRUCell(2), b.cells.GRUCell(2), b.x(4, 3, 2), None, b.x(3, 2), b.x(3, 2), time_major=True, scope="s"
    ),
    "static": lambda b: b.nn.static_rnn(b.cells.LSTMCell(2), steps(b, 3), dtype="float32"),
    "static lengths": lambda b: b.tf.nest.map_structure(
        b.tf.identity, b.nn.static_rnn(b.cells.GRUCell(2), steps(b), b.x(3, 2), sequence_length=b.fed(LENGTHS))
    ),
    "static nested": lambda b: b.nn.static_rnn(own_cell(b), [(x, b.x(3, 1)) for x in steps(b, 2)], None, "float32"),
    "static called": lambda b: b.nn.static_rnn(called_cell(b), steps(b, 2), dtype="float32"),
    "static bidirectional": lambda b: b.nn.static_bidirectional_rnn(
        b.cells.GRUCell(2), b.cells.BasicRNNCell(1), steps(b, 2), dtype="float32"
    ),
    "static bidirectional lengths": lambda b: b.tf.nest.map_structure(
        b.tf.identity,
        b.nn.static_bidirectional_rnn(
            b.cells.GRUCell(2), b.cells.BasicRNNCell(1), steps(b, 4), dtype="float32", sequence_length=b.fed(LENGTHS)
        ),
    ),
    "static saving": saving,
    "raw": lambda b: raw(b, False),
    "raw structure": lambda b: raw(b, True),
    "weights": weights_of_cells,
    "sharing": sharing,
    "first values": first_values,
    "sizes": sizes,
    "bad cell": lambda b: dynamic(b, "cell"),
    "bad dtype": lambda b: dynamic(b, b.cells.GRUCell(2), dtype=None),
    "bad lengths rank": lambda b: dynamic(b, b.cells.GRUCell(2), sequence_length=[[1]]),
    "bad lengths count": lambda b: dynamic(b, b.cells.GRUCell(2), sequence_length=b.fed([1])),
    "bad width": lambda b: b.nn.dynamic_rnn(b.cells.GRUCell(2), b.x(3, 4, 2, unknown=3), dtype="float32"),
    "bad rank": lambda b: b.nn.dynamic_rnn(b.cells.GRUCell(2), b.x(3, 4), dtype="float32"),
    "bad integers": lambda b: b.nn.dynamic_rnn(b.cells.GRUCell(2), b.fed([[[1]]]), dtype="int32"),
    "bad batches": lambda b: b.nn.dynamic_rnn(
        own_cell(b), (b.x(3, 5, 2, unknown=0), b.x(2, 5, 1, unknown=0)), dtype="float32"
    ),
    "bad second network": lambda b: [dynamic(b, b.cells.GRUCell(2)) for _ in range(2)],
    "bad static tensor": lambda b: b.nn.static_rnn(b.cells.GRUCell(2), b.x(3, 2), dtype="float32"),
    "bad static empty": lambda b: b.nn.static_rnn(b.cells.GRUCell(2), [], dtype="float32"),
    "bad static dtype": lambda b: b.nn.static_rnn(b.cells.GRUCell(2), steps(b)),
    "bad loop_fn": lambda b: b.nn.raw_rnn(b.cells.GRUCell(2), None),
    "bad multi empty": lambda b: b.cells.MultiRNNCell([]),
    "bad multi single": lambda b: b.cells.MultiRNNCell(b.cells.GRUCell(2)),
    "bad multi flat": lambda b: b.cells.MultiRNNCell([b.cells.LSTMCell(2)], False),
    "bad multi state": lambda b: stack(b)(b.x(2, 3), b.x(2, 3)),
    "bad keep_prob": lambda b: b.cells.DropoutWrapper(b.cells.GRUCell(2), 1.5),
    "bad variational dtype": lambda b: b.cells.DropoutWrapper(b.cells.GRUCell(2), variational_recurrent=True),
    "bad variational size": lambda b: b.cells.DropoutWrapper(b.cells.GRUCell(2), 0.5, 1, 1, True, dtype="float32"),
    "bad filter": lambda b: b.cells.DropoutWrapper(b.cells.GRUCell(2), dropout_state_filter_visitor=1),
    "bad residual": lambda b: step(b, b.cells.ResidualWrapper(b.cells.GRUCell(2)), width=1),
    "bad state dtype": lambda b: b.cells.LSTMStateTuple(b.x(1), b.fed([1])).dtype,
}
COMPILED = ("dynamic lengths", "raw structure")
