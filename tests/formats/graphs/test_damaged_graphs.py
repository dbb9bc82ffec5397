"""A damaged or absurd graph file gives one of our own errors, quickly."""

import gzip
import random
import tracemalloc

import pytest
from google.protobuf import text_format

import minigraph as tf
from checkpoint_support import DATA, mutate
from minigraph.formats.graphs.message_files import read_message

FILES = ["flow_switch_merge/flow.meta", "flow_functional/flow.meta"]


def imports(meta_graph_or_file):
    with tf.Graph().as_default() as graph:
        try:
            tf.train.import_meta_graph(meta_graph_or_file)
        except (ValueError, OSError):
            assert not graph.get_operations()
            return False
        graph.as_graph_def()
        return True


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_damaged_bytes(tmp_path, name, as_text):
    generator, meta_graph = random.Random(name), read_message(DATA / name, tf.MetaGraphDef)
    content = str(meta_graph).encode() if as_text else meta_graph.SerializeToString(deterministic=True)
    outcomes = set()
    for _ in range(10 if as_text else 50):
        (tmp_path / "damaged").write_bytes(mutate(content, generator))
        outcomes.add(imports(tmp_path / "damaged"))
    assert False in outcomes


def damage_a_node(meta_graph, generator):
    graph_def = meta_graph.graph_def
    nodes = generator.choice([graph_def.node, *(function.node_def for function in graph_def.library.function)])
    node, other = (generator.choice(nodes or graph_def.node) for _ in range(2))
    key = generator.choice(sorted(node.attr) or ["N"])
    match generator.randrange(6):
        case 0:
            node.op = other.op
        case 1:
            node.input[generator.randrange(len(node.input) + 1) :] = other.input
        case 2:
            node.input.append(generator.choice(["^", ""]) + other.name)
        case 3:
            node.attr.pop(key, None)
        case 4:
            node.attr[key].i = generator.choice([-1, 0, 2**40])
        case _ if other.attr and other is not node:
            node.attr[key].CopyFrom(other.attr[generator.choice(sorted(other.attr))])


@pytest.mark.parametrize("name", [*FILES, "training_tf1/scanning.meta.gz", "training_tf2/scanning.meta.gz"])
def test_damaged_nodes(name):
    generator, content = random.Random(name), (DATA / name).read_bytes()
    outcomes = set()
    for _ in range(6 if name.endswith(".gz") else 50):
        meta_graph = tf.MetaGraphDef.FromString(gzip.decompress(content) if name.endswith(".gz") else content)
        damage_a_node(meta_graph, generator)
        outcomes.add(imports(meta_graph))
    assert outcomes == {False, True}


def calling(depth, width):
    graph_def = tf.GraphDef(node=[{"name": "call", "op": "F0"}])
    for level in range(depth):
        calls = [{"name": f"call{i}", "op": f"F{level + 1}"} for i in range(width)]
        graph_def.library.function.add(signature={"name": f"F{level}"}, node_def=calls)
    return graph_def


def chain(op_type, length, inputs):
    nodes = [{"name": "n0", "op": "Placeholder", "attr": {"dtype": {"type": 10}}}]
    for i in range(length):
        nodes += [{"name": f"p{i}", "op": "Placeholder", "attr": {"dtype": {"type": 10}}}]
        nodes += [{"name": f"n{i + 1}", "op": op_type, "input": [f"n{i}", f"p{i}"][:inputs]}]
    return tf.GraphDef(node=nodes)


def constant(*sizes, **fields):
    tensor = {"dtype": 1, "tensor_shape": {"dim": [{"size": size} for size in sizes]}, **fields}
    return tf.GraphDef(node=[{"name": "c", "op": "Const", "attr": {"dtype": {"type": 1}, "value": {"tensor": tensor}}}])


def unpacking(count):
    graph_def = chain("Unpack", 1, 1)
    graph_def.node[-1].attr["num"].i = count
    return graph_def


def recursive():
    graph_def = calling(1, 1)
    graph_def.library.function[0].node_def[0].op = "F0"
    return graph_def


@pytest.mark.parametrize(
    ("graph_def", "message"),
    [
        (calling(40, 1), "nest at most 32"),
        (calling(30, 2), "at most 1048576 nodes"),
        (recursive(), "cycle"),
        (chain("Enter", 40, 1), "nest at most 32"),
        (chain("Switch", 200, 2), "nest at most 128"),
        (unpacking(2**40), "at most 65536 outputs"),
        (constant(2**30, 2**30), "elements"),
        (constant(*[1] * 65), "64 axes"),
        (constant(2**35, float_val=[1, 2]), "cannot fill"),
        (constant(2**35, tensor_content=b"1234"), "cannot hold"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(graph_def, message):
    with pytest.raises(ValueError, match=message):
        tf.import_graph_def(graph_def)


def test_a_huge_constant_of_one_value_takes_no_memory():
    tf.import_graph_def(constant(1, float_val=[1]))
    tracemalloc.start()
    (huge,) = tf.import_graph_def(constant(2**35, float_val=[1]), return_elements=["c:0"])
    size = huge.graph.as_graph_def().ByteSize()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (huge.shape, size < 200, peak < 2**20) == ([2**35], True, True)


def test_deeply_nested_text_is_refused(tmp_path):
    (tmp_path / "deep").write_text("node { " + "attr { key: 'f' value { func { " * 5000)
    with pytest.raises(OSError, match="Cannot parse"):
        read_message(tmp_path / "deep", tf.GraphDef)


@pytest.mark.parametrize(("mark", "line_end"), [(b"", b"\r\n"), (b"\xef\xbb\xbf", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_text_from_windows(tmp_path, mark, line_end):
    clean = (DATA / "frozen/frozen.pbtxt").read_bytes()
    (tmp_path / "graph.pbtxt").write_bytes(mark + clean.replace(b"\n", line_end))
    assert read_message(tmp_path / "graph.pbtxt", tf.GraphDef) == text_format.Parse(clean, tf.GraphDef())
