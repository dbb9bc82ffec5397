"""Importing, exporting and freezing, argument by argument."""

import numpy as np
import pytest
from google.protobuf import text_format

import minigraph as tf
from support import assert_close


def run(fetches, feed_dict=None):
    session = tf.Session(passes=tf.passes.reference_pipeline())
    session.run(tf.global_variables_initializer())
    return session.run(fetches, feed_dict)


def parse(text):
    return text_format.Parse(text + " versions { producer: 134 }", tf.GraphDef())


def exported(build):
    with tf.Graph().as_default():
        build()
        return tf.train.export_meta_graph()


def doubling():
    return exported(lambda: tf.multiply(tf.placeholder(tf.float32, [None], "x"), 2.0, "y")).graph_def


def names():
    return [op.name for op in tf.get_default_graph().get_operations()]


FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"
INPUT = "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"


def test_node_defs():
    with tf.device("/cpu:0"), tf.control_dependencies([tf.no_op("first")]):
        _, second = tf.split(tf.placeholder(tf.float32, [4], "x"), 2)
    node = tf.identity(second, "y").op.node_def
    assert (node.name, node.op, list(node.input), node.attr["T"].type) == ("y", "Identity", ["split:1"], 1)
    graph_def = tf.get_default_graph().as_graph_def(add_shapes=True)
    assert (list(graph_def.node[1].input), graph_def.node[1].device) == (["^first"], "/device:CPU:0")
    assert tf.TensorShape(graph_def.node[-1].attr["_output_shapes"].list.shape[0]) == [2]
    assert [each.name for each in tf.get_default_graph().as_graph_def(from_version=4).node] == ["y"]


@pytest.mark.parametrize("value", [1.5, [[1, 2], [3, 4]], [True, False], [b"a\0", b""], np.float16([1, -2]), [1j, 2]])
def test_tensor_protos(value):
    found = tf.make_ndarray(tf.TensorProto.FromString(tf.make_tensor_proto(value).SerializeToString()))
    assert found.tolist() == np.asarray(value, object).tolist()


def test_the_last_value_fills_a_tensor_proto():
    assert tf.make_ndarray(tf.make_tensor_proto([1, 2], shape=[2, 2])).tolist() == [[1, 2], [2, 2]]


def test_create_op():
    graph, x = tf.get_default_graph(), tf.constant([1.0, 2.0])
    op = graph.create_op("Cast", [x], [tf.int32], name="whole", attrs={"DstT": tf.AttrValue(type=3)})
    assert (op.name, op.outputs[0].shape, run(op.outputs[0]).tolist()) == ("whole", [2], [1, 2])
    with pytest.raises(tf.errors.NotFoundError, match="Mystery"):
        graph.create_op("Mystery", [x], [tf.float32])


def test_import_scopes_maps_and_returns():
    y, op = tf.import_graph_def(doubling(), {"x:0": [1.0, 2.0]}, ["y:0", "y"])
    (z,) = tf.import_graph_def(doubling(), {"x": y}, ["y:0"])
    assert (y.name, z.name, z.shape, op) == ("import/y:0", "import_1/y:0", [2], y.op)
    assert run(z).tolist() == [4, 8]
    found = [tf.import_graph_def(doubling(), None, ["y"], "")[0].name for _ in range(2)]
    assert [*found, tf.no_op("x").name] == ["y", "y_1", "x_2"]


def test_importing_inside_a_loop():
    def body(x):
        return tf.import_graph_def(doubling(), {"x": x}, ["y:0"])

    assert run(tf.while_loop(lambda x: x[0] < 5, body, [tf.constant([1.0])])).tolist() == [8]


@pytest.mark.parametrize(
    ("graph_def", "arguments", "message"),
    [
        (INPUT, {"input_map": {"z:0": 1.0}}, "not found in graph_def"),
        (INPUT, {"return_elements": ["x:1"]}, "Requested return tensor 'x:1' not found"),
        (INPUT + INPUT, {}, "not unique"),
        (f"{INPUT} node {{ name: 'y' op: 'Neg' input: 'z' }}", {}, "Unknown input node 'z'"),
        (f"{INPUT} node {{ name: 'y' op: 'Neg' input: 'x' input: 'x' }}", {}, "do not match 2 inputs"),
        (f"{INPUT} node {{ name: 'y' op: 'Neg' input: 'x' {FLOAT} }}", {"input_map": {"x": 1}}, "was passed int32"),
        (f"{INPUT} node {{ name: 'y' op: 'Assign' input: 'x' input: 'x' {FLOAT} }}", {}, "expected float32_ref"),
        (f"{INPUT} node {{ name: 'y' op: 'Cast' input: 'x' }}", {}, "missing attr 'DstT'"),
        ("node { name: 'y' op: 'Neg' input: 'y' }", {}, "cycle"),
        ("node { name: 'y' op: 'NoOp' attr { key: '_class' value { list { s: 'loc:@z' } } } }", {}, "unknown node 'z'"),
    ],
)
def test_a_failed_import_leaves_no_trace(graph_def, arguments, message):
    with pytest.raises(ValueError, match=message):
        tf.import_graph_def(parse(graph_def), **arguments)
    assert names() == []
    assert tf.import_graph_def(parse(INPUT), return_elements=["x"])[0].name == "import/x"


def test_unknown_types_fail_only_the_steps_that_need_them():
    text = f"""{INPUT}
        node {{ name: 'a' op: 'Mystery' input: 'x' }}
        node {{ name: 'b' op: 'Neg' input: 'x' {FLOAT} attr {{ key: 'twist' value {{ b: true }} }} }}
        node {{ name: 'c' op: 'Neg' input: 'a:1' attr {{ key: 'T' value {{ type: DT_INT32 }} }} }}"""
    tf.import_graph_def(parse(text), name="")
    assert run("c:0", {"a:1": 3}) == -3
    with pytest.raises(tf.errors.NotFoundError, match=r"Mystery, Neg\(with twist\)"):
        run(["b", "c"], {"x:0": 1.0})
    assert [node.op for node in tf.get_default_graph().as_graph_def().node[:3]] == ["Placeholder", "Mystery", "Neg"]


def test_a_file_holds_no_python():
    calls = []
    meta_graph = exported(lambda: tf.py_func(lambda: calls.append(1), [], [], name="call"))
    meta_graph.graph_def.node[0].attr["func"].s = b"print"
    tf.train.import_meta_graph(meta_graph)
    with pytest.raises(tf.errors.InvalidArgumentError, match="holds no Python"):
        run("call")
    assert not calls


def test_a_custom_gradient_is_not_lost_in_silence():
    clipped = tf.custom_gradient(lambda x: (x * 2, lambda grad: grad))
    graph_def = exported(lambda: tf.identity(clipped(tf.constant(1.0, name="x")), "y")).graph_def
    x, y = tf.import_graph_def(graph_def, return_elements=["x:0", "y:0"])
    with pytest.raises(LookupError, match="CustomGradient"):
        tf.gradients(y, x)


def test_a_function_call_keeps_its_effects():
    text = f"""
        node {{ name: 'v' op: 'VarHandleOp' attr {{ key: 'dtype' value {{ type: DT_FLOAT }} }}
               attr {{ key: 'shape' value {{ shape {{}} }} }} }}
        {INPUT}
        node {{ name: 'y' op: 'StatefulPartitionedCall' input: 'v' input: 'x'
               attr {{ key: 'f' value {{ func {{ name: 'F' }} }} }} }}
        node {{ name: 'read' op: 'ReadVariableOp' input: 'v' attr {{ key: 'dtype' value {{ type: DT_FLOAT }} }} }}
        library {{ function {{
            signature {{ name: 'F' input_arg {{ name: 'v' }} input_arg {{ name: 'x' }} output_arg {{ name: 'y' }} }}
            node_def {{ name: 'set' op: 'AssignVariableOp' input: 'v' input: 'x' }}
            node_def {{ name: 'x' op: 'Neg' input: 'x' }}
            ret {{ key: 'y' value: 'x:y:0' }} control_ret {{ key: 'set' value: 'set' }} }} }}"""
    tf.import_graph_def(parse(text), name="")
    session = tf.Session()
    assert [session.run("y:0", {"x:0": 3.0}), session.run("read:0")] == [-3, 3]


def test_global_normalization_of_old_frozen_graphs():
    arguments = {"t": [[[[3.0]]]], "m": [1.0], "v": [3.0], "beta": [0.5], "gamma": [4.0], "variance_epsilon": 1.0}
    both = [tf.raw_ops.BatchNormWithGlobalNormalization(**arguments, scale_after_normalization=x) for x in (0, 1)]
    assert_close(np.ravel(run(both)), [1.5, 4.5])


def test_collections_devices_and_colocation():
    def build():
        with tf.device("/gpu:0"):
            w = tf.Variable(2.0, name="w")
        with tf.colocate_with(w):
            y = tf.multiply(w, 3.0, "y")
        for key, item in {"outputs": y, "sizes": 3, "rates": 0.5, "notes": "text", "savers": tf.train.Saver()}.items():
            tf.add_to_collection(key, item)

    meta_graph = exported(build)
    saver = tf.train.import_meta_graph(meta_graph, clear_devices=True, import_scope="old")
    (w,), (y,) = tf.global_variables(), tf.get_collection("outputs")
    assert (w.name, w.device, y.op.colocation_groups(), run(y)) == ("old/w:0", "", [b"loc:@old/w"], 6)
    assert tf.trainable_variables()[0] is w
    assert [tf.get_collection(key) for key in ("sizes", "rates", "notes")] == [[3], [0.5], [b"text"]]
    assert tf.get_collection("savers")[0].saver_def.restore_op_name == "old/save/restore_all"
    assert isinstance(saver, tf.train.Saver)
    tf.train.import_meta_graph(meta_graph, import_scope="old")
    assert (tf.global_variables()[1].name, tf.global_variables()[1].device) == ("old_1/w:0", "/device:GPU:0")


def test_a_saver_under_a_scope_restores_the_old_names(tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        session.run(tf.Variable(5.0, name="w").initializer)
        tf.train.Saver().save(session, tmp_path / "model")
    session = tf.Session()
    with tf.name_scope("outer"):
        tf.train.import_meta_graph(tmp_path / "model.meta", import_scope="old").restore(session, tmp_path / "model")
    assert session.run("outer/old/w:0") == 5


def test_exporting_a_scope_leaves_inputs_unbound():
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [], "x")
        with tf.name_scope("part"):
            tf.identity(tf.cond(x > 0, lambda: x * tf.Variable(lambda: 2.0, name="w"), lambda: x), "y")
        meta_graph = tf.train.export_meta_graph(export_scope="part")
    with pytest.raises(ValueError, match="unbound inputs"):
        tf.train.import_meta_graph(meta_graph)
    tf.train.import_meta_graph(meta_graph, input_map={"$unbound_inputs_x": tf.constant(4.0)})
    assert run("y:0") == 8


def test_gradients_of_joined_and_split_arrays_come_back():
    def build():
        x = tf.constant([1.0, 2.0, 3.0])
        parts = tf.TensorArray(tf.float32, 2, infer_shape=False).split(x, [1, 2])
        swapped = tf.TensorArray(tf.float32, 2, infer_shape=False).write(0, parts.read(1)).write(1, parts.read(0))
        tf.identity(tf.gradients(swapped.concat() * [10.0, 20.0, 30.0], x)[0], "gradient")

    tf.train.import_meta_graph(exported(build))
    assert run("gradient:0").tolist() == [30, 10, 20]


def test_an_array_made_in_a_branch_comes_back():
    def build():
        array = tf.cond(tf.constant(False), *(lambda x=x: tf.TensorArray(tf.int32, 1).write(0, x) for x in (1, 2)))
        tf.identity(array.read(0), "item")

    tf.train.import_meta_graph(exported(build))
    assert run("item:0") == 2


def test_a_second_derivative_through_a_loop_fails_only_when_needed():
    def build():
        x = tf.placeholder(tf.float32, [], "x")
        _, y = tf.while_loop(lambda i, _: i < 2, lambda i, y: (i + 1, y * x), [0, x])
        tf.identity(tf.gradients(tf.identity(tf.gradients(y, x)[0], "first"), x)[0], "second")

    tf.train.import_meta_graph(exported(build))
    assert run("first:0", {"x:0": 2.0}) == 12
    with pytest.raises(tf.errors.NotFoundError, match="a graph file cannot hold"):
        run("second:0", {"x:0": 2.0})


@pytest.mark.parametrize("use_resource", [False, True])
def test_freezing(use_resource):
    table = tf.Variable([[1.0, 2.0], [3.0, 4.0]], name="table", use_resource=use_resource)
    kept = tf.Variable(10.0, name="kept", use_resource=use_resource)
    flag = tf.placeholder(tf.bool, [], "flag")

    def body(i, total):
        return i + 1, total + tf.cond(flag, lambda: tf.gather(table, i), lambda: table.read_value()[0])

    tf.add(tf.while_loop(lambda i, _: i < 2, body, [0, tf.zeros([2])])[1], kept, "y")
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    graph_def = session.graph.as_graph_def(add_shapes=True)
    partly = tf.graph_util.convert_variables_to_constants(session, graph_def, ["y"], None, ["kept"])
    assert [node.name for node in partly.node if node.op.startswith("Var")] == ["kept"]
    frozen = tf.graph_util.convert_variables_to_constants(session, graph_def, ["y"])
    for each in (frozen, tf.graph_util.remove_training_nodes(frozen)):
        with tf.Graph().as_default():
            tf.import_graph_def(each, name="")
            assert [run("y:0", {"flag:0": value}).tolist() for value in (True, False)] == [[14, 16], [12, 14]]


@pytest.mark.parametrize("use_resource", [False, True])
def test_freezing_an_assignment_fails_early(use_resource):
    """TensorFlow writes the graph, and fails only on importing it."""
    count = tf.Variable(0.0, name="count", use_resource=use_resource)
    tf.identity(tf.cond(tf.placeholder(tf.bool, []), lambda: count.assign_add(1.0), lambda: 0.0), "y")
    with pytest.raises(ValueError, match=r"Cannot freeze the variable 'count'.*AssignAdd"):
        tf.graph_util.convert_variables_to_constants(tf.Session(), tf.get_default_graph().as_graph_def(), ["y"])


def test_other_graph_utilities():
    x = tf.placeholder(tf.float32, [2], "x")
    tf.identity(tf.negative(tf.check_numerics(tf.identity(x), "bad"), "n"), "y")
    tf.constant(1, name="unused")
    graph, util = tf.get_default_graph(), tf.graph_util
    nodes = util.remove_training_nodes(util.extract_sub_graph(graph.as_graph_def(), ["y"]), ["y"]).node
    assert [(node.name, list(node.input)) for node in nodes] == [("x", []), ("n", ["x"]), ("y", ["n"])]
    with pytest.raises(AssertionError, match="z is not in graph"):
        util.extract_sub_graph(graph.as_graph_def(), ["z"])
    assert util.tensor_shape_from_node_def_name(graph, "n") == [2]
    ops = [tf.constant(1).op, tf.constant(1.0).op, tf.Variable(1.0).op]
    assert [util.must_run_on_cpu(op) for op in ops] == [True, False, False]
    assert util.must_run_on_cpu(ops[2].node_def, pin_variables_on_cpu=True)
    assert not util.must_run_on_cpu(tf.Variable(1.0, use_resource=True).op, pin_variables_on_cpu=True)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_saved_model_with_tags_assets_and_a_main_op(tmp_path, as_text):
    (tmp_path / "words.txt").write_text("words")
    asset, where = tf.constant(str(tmp_path / "words.txt")), tf.Variable("", name="where", collections=[])
    w, session = tf.Variable(3.0), tf.Session()
    session.run(w.initializer)
    signature = tf.saved_model.predict_signature_def({"path": asset}, {"y": w * 2})
    builder = tf.saved_model.builder.SavedModelBuilder(tmp_path / "model")
    builder.add_meta_graph_and_variables(session, ["train"])
    builder.add_meta_graph(["serve", "gpu"], {"main": signature}, [asset], main_op=where.assign(asset).op)
    builder.save(as_text)
    with pytest.raises(AssertionError, match="already exists"):
        tf.saved_model.Builder(tmp_path / "model")
    session = tf.Session(graph=tf.Graph())
    with pytest.raises(RuntimeError, match=r"available_tags: \[\['train'\]"):
        tf.saved_model.load(session, ["serve"], tmp_path / "model")
    loaded = tf.saved_model.load(session, ["gpu", "serve"], tmp_path / "model", "old").signature_def["main"]
    y = tf.saved_model.utils.get_tensor_from_tensor_info(loaded.outputs["y"], session.graph, "old")
    assert session.run([y, "old/where:0"]) == [6, bytes(tmp_path / "model/assets/words.txt")]
    assert (tmp_path / "model/assets/words.txt").read_text() == "words"
    assert [*map(tf.saved_model.contains_saved_model, [tmp_path / "model", tmp_path])] == [True, False]


def test_standard_signatures():
    text, numbers = tf.placeholder(tf.string), tf.placeholder(tf.float32)
    classifying = tf.saved_model.classification_signature_def(text, None, numbers)
    regressing = tf.saved_model.regression_signature_def(text, numbers)
    assert (list(classifying.outputs), list(regressing.outputs)) == (["scores"], ["outputs"])
    other = tf.saved_model.build_signature_def(regressing.outputs, regressing.outputs, regressing.method_name)
    assert [*map(tf.saved_model.is_valid_signature, [classifying, regressing, other])] == [True, True, False]
    with pytest.raises(ValueError, match="must be a float Tensor"):
        tf.saved_model.regression_signature_def(text, text)
