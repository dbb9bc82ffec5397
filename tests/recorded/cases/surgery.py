"""Cases for the graph editor and the profiler."""

LOOKED_UP = ["tf.contrib.graph_editor", "tf.profiler"]


def names(items):
    return sorted(each.name for each in items)


def chain(b):
    tf = b.tf
    x, w = b.x(2, 3), tf.get_variable("w", [3, 3], initializer=tf.constant_initializer([0.5, -0.25, 1, 0.75]))
    with tf.name_scope("net"):
        hidden = tf.tanh(tf.matmul(x, w, name="product"), "hidden")
        with tf.control_dependencies([tf.no_op("first")]):
            y = tf.multiply(hidden, x, "y")
    return tf.contrib.graph_editor, x, w, hidden, y


def unrolled(b):
    """The loss after a step of its own gradient, as unrolled GANs build it."""
    ge, _, w, _, y = chain(b)
    loss = b.tf.reduce_sum(y, name="loss")
    step = {w.value(): w - 0.5 * b.tf.gradients(loss, w)[0]}
    return [ge.graph_replace(loss, step), ge.graph_replace({"y": y}, step, "ahead", "net")["y"]]


def copies(b):
    ge, x, _, hidden, y = chain(b)
    view = ge.sgv_scope("net", b.tf.get_default_graph())
    copied, info = ge.copy_with_input_replacements(view, {x: x * 2}, dst_scope="twice")
    blank, _ = ge.copy(ge.sgv(hidden.op, y.op), dst_scope="blank")
    assert isinstance(info, ge.TransformerInfo)
    return {
        "ops": [names(copied.ops), names(blank.ops), names(info.transformed(y.op).control_inputs)],
        "edges": [
            names(view.inputs),
            names(view.outputs),
            names(blank.outputs[0].op.inputs),
            info.original(info.transformed(y)).name,
        ],
        "value": b.value(info.transformed(y)),
    }


def walks(b):
    ge, x, w, hidden, y = chain(b)
    graph, first = y.graph, y.op.control_inputs[0]
    found = [
        ge.get_forward_walk_ops(x),
        ge.get_forward_walk_ops([x.op], inclusive=False, stop_at_ts=[hidden], within_ops_fn=lambda op: op is not y.op),
        ge.get_forward_walk_ops(first, control_outputs=ge.ControlOutputs(graph)),
        ge.get_backward_walk_ops(y, control_inputs=True),
        ge.get_backward_walk_ops([y.op], within_ops=ge.get_name_scope_ops(graph, "net"), inclusive=False),
        ge.get_walks_intersection_ops([w.value().op], [y.op], backward_inclusive=False),
        ge.get_walks_union_ops([hidden.op], [hidden.op]),
        ge.filter_ops(graph, lambda op: op.type == "Tanh") + ge.filter_ops_from_regex(graph, "prod"),
        ge.filter_ts([y.op], True) + ge.filter_ts_from_regex(graph, "hid"),
        ge.select_ops("net/h", y.op, graph=graph) + ge.select_ts("net/y", x, graph=graph),
        ge.get_consuming_ops([x]) + ge.get_generating_ops([x]) + ge.make_list_of_op(y.op) + ge.make_list_of_t(y),
        [each for each in ge.get_tensors(graph) if each.name.startswith("net")],
        ge.SubGraphView([hidden.op]).consumers(),
    ]
    return {"found": [*map(names, found)]}


def rewired(b):
    ge, x, _, hidden, y = chain(b)
    late = b.tf.sin(x, "late")
    counts = [ge.reroute_ts([late], [x], cannot_modify=[late.op, y.op]), ge.swap_ts(hidden, late, can_modify=[y.op])]
    ge.remove_control_inputs(y.op, list(y.op.control_inputs))
    ge.add_control_inputs(y.op, late.op)
    return {"counts": counts, "inputs": [each.name for each in (*y.op.inputs, *y.op.control_inputs)], "y": b.value(y)}


def model(b, batch=2):
    tf = b.tf
    x = tf.placeholder(tf.float32, [batch, 8, 8, 3])
    x = tf.layers.max_pooling2d(tf.layers.conv2d(x, 4, 3, padding="same", activation=tf.nn.relu), 2, 2)
    x = tf.layers.average_pooling2d(tf.layers.separable_conv2d(x, 6, 2, padding="same"), 2, 2)
    x = tf.layers.dense(tf.reshape(tf.layers.batch_normalization(x), [-1, 24]), 5) * tf.get_variable("scale", [])
    return tf.reduce_mean(tf.square(tf.nn.softmax(x)))


def gradient_ops(b):
    """Gradients that are single ops in both systems. Most others are made of different ops here."""
    tf = b.tf
    x, w = tf.placeholder(tf.float32, [2, 8, 8, 3]), tf.placeholder(tf.float32, [3, 3, 3, 4])
    bias = tf.placeholder(tf.float32, [4])
    y = tf.nn.bias_add(tf.nn.conv2d(x, w, [1, 2, 2, 1], "SAME"), bias)
    y = tf.nn.avg_pool(tf.nn.max_pool(y, 2, 1, "SAME"), 2, 2, "SAME")
    tf.gradients(y, [x, w, bias], tf.placeholder(tf.float32, y.shape))
    (
        tf.nn.l2_loss(x),
        tf.add_n([x, x, x]),
        tf.argmax(x, 1),
        tf.rsqrt(x),
        tf.reduce_sum(x, 1),
        tf.squared_difference(x, x),
    )


def profiled(build, kind, cmd="scope", change=lambda builder: builder):
    def case(b):
        build(b)
        builder = b.tf.profiler.ProfileOptionBuilder
        options = change(builder(getattr(builder, kind)())).with_empty_output().build()
        root = b.tf.profiler.profile(b.tf.get_default_graph(), b.tf.RunMetadata(), cmd=cmd, options=options)
        assert isinstance(root, (b.tf.profiler.GraphNodeProto, b.tf.profiler.MultiGraphNodeProto))
        total = "total_float_ops" if kind == "float_operation" else "total_parameters"
        return {"total": getattr(root, total), "parts": sorted((x.name, getattr(x, total)) for x in root.children)}

    return case


CASES = {
    "unrolled": unrolled,
    "copies": copies,
    "walks": walks,
    "rewired": rewired,
    "bad replacement": lambda b: b.contrib.graph_editor.graph_replace(b.x(1), {b.x(1): b.x(1)}),
    "parameters": profiled(model, "trainable_variables_parameter"),
    "parameters shown": profiled(
        model, "trainable_variables_parameter", change=lambda x: x.with_node_names(hide_name_regexes=[".*bias"])
    ),
    "operations": profiled(model, "float_operation"),
    "operations by type": profiled(model, "float_operation", "op"),
    "operations of unknown batch": profiled(lambda b: model(b, None), "float_operation"),
    "operations of gradients": profiled(gradient_ops, "float_operation"),
}
