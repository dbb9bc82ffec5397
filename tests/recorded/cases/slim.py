"""Uses of slim's networks, data providers and evaluation."""

import importlib
import os
import tempfile
import zlib

import numpy as np

LOOKED_UP = tuple(f"tf.contrib.slim.nets.{name}" for name in ("alexnet", "resnet_v1", "resnet_v2", "vgg"))
TOLERANCES = {"small": 2e-4}


def nets(b):
    return importlib.import_module(f"{b.tf.__name__}.contrib.slim.nets")


def checksum(lines):
    lines = list(lines)
    return [len(lines), lines[0], lines[-1], zlib.crc32("\n".join(lines).encode())] if lines else []


def layout(b, network, defaults, size=224, **options):
    """Everything about a network that is too large to run here."""
    with b.slim.arg_scope(defaults):
        logits, end_points = network(b.x(1, size, size, 3), **options)
    facts = {key: checksum(fact.split()) for key, fact in b.graph_facts().items() if key != "updates"}
    ops = b.tf.get_default_graph().get_operations()
    windows = [
        (op.name, op.get_attr("strides"), op.get_attr("padding")) for op in ops if op.type in ("Conv2D", "MaxPool")
    ]
    return {
        **facts,
        "logits": f"{logits.name}{logits.shape.as_list()}",
        "end points": checksum(f"{key}{y.shape.as_list()}{y.op.type == 'Relu'}" for key, y in end_points.items()),
        "windows": checksum(map(str, windows)),
        "updates": len(b.tf.get_collection("update_ops")),
    }


def small(b, version, **options):
    module = getattr(nets(b), version)
    blocks = [getattr(module, f"{version}_block")(f"block{i}", 1, i, 2) for i in (1, 2)]
    with b.slim.arg_scope(module.resnet_arg_scope()):
        net, end_points = getattr(module, version)(b.x(2, 12, 11, 2), blocks, is_training=False, **options)
    return {**b.observe(b.renamed([net, end_points.get("predictions", net)])), "end points": list(end_points)}


def example(tf, number, png):
    def integers(*values):
        return tf.train.Feature(int64_list=tf.train.Int64List(value=values))

    def text(value):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value]))

    features = {
        "image/encoded": text(bytes(range(12)) if number else png),
        "image/format": text(b"raw" if number else b"png"),
        "label": integers(number),
        "places": integers(0, 2 + number),
        "size": integers(2, 1),
        "rows": integers(2),
        "columns": integers(1),
        **{f"box/{side}": integers(i, i + number) for i, side in enumerate(["ymin", "xmin", "ymax", "xmax"])},
    }
    return tf.train.Example(features=tf.train.Features(feature=features)).SerializeToString()


def provided(b):
    tf, slim, handlers = b.tf, b.slim, b.slim.tfexample_decoder
    lists = ["places", "size", "rows", "columns", "absent", "box/ymin", "box/xmin", "box/ymax", "box/xmax"]
    features = {key: tf.VarLenFeature(tf.int64) for key in lists}
    features.update({key: tf.FixedLenFeature([], tf.string) for key in ("image/encoded", "image/format")})
    features["label"] = tf.FixedLenFeature([], tf.int64)
    items = {
        "image": handlers.Image(shape=[2, 2, 3]),
        "label": handlers.Tensor("label", shape=[1]),
        "shaped": handlers.Tensor("places", ["rows", "columns"]),
        "boxes": handlers.BoundingBox(prefix="box/"),
        "sparse": handlers.SparseTensor("places", "size", shape=[5], densify=True, default_value=-1),
        "backup": handlers.BackupHandler(handlers.Tensor("absent"), handlers.Tensor("size")),
        "twice": handlers.ItemHandlerCallback("label", lambda found: 2 * found["label"]),
    }
    with tempfile.TemporaryDirectory() as folder, b.bare_session() as session:
        png = session.run(tf.image.encode_png(np.arange(12, dtype="uint8").reshape(2, 2, 3) * 9))
        with tf.python_io.TFRecordWriter(os.path.join(folder, "a.record")) as writer:
            for number in range(2):
                writer.write(example(tf, number, png))
        decoder = handlers.TFExampleDecoder(features, items)
        data = slim.dataset.Dataset(os.path.join(folder, "*.record"), tf.TFRecordReader, decoder, 2, {}, classes=3)
        provider = slim.dataset_data_provider.DatasetDataProvider(data, shuffle=False)
        with slim.queues.QueueRunners(session):
            values = [str([x.tolist() for x in session.run(provider.get(list(items)))]) for _ in range(3)]
    return {"values": values, "items": sorted(provider.list_items()), "sizes": [provider.num_samples(), data.classes]}


def evaluated(b):
    tf, evaluation = b.tf, b.slim.evaluation
    tf.train.get_or_create_global_step()
    weight = tf.Variable(1.0)
    total = b.slim.local_variable(0.0)
    tf.summary.scalar("total", total)
    steps = {"num_evals": 3, "eval_op": tf.assign_add(total, weight), "final_op": total}
    with tempfile.TemporaryDirectory() as folder, b.session() as session:
        weight.load(2.5, session)
        path = tf.train.Saver().save(session, os.path.join(folder, "model"))
        once = evaluation.evaluate_once("", path, folder, **steps)
        looped = evaluation.evaluation_loop("", folder, folder, max_number_of_evaluations=1, **steps)
        tf.summary.FileWriterCache.get(folder).close()
        tf.summary.FileWriterCache.clear()
        events = [e for x in tf.gfile.Glob(os.path.join(folder, "events*")) for e in tf.train.summary_iterator(x)]
    written = [[value.tag, value.simple_value] for event in events for value in event.summary.value]
    return {"results": [float(once), float(looped)], "written": written}


CASES = {
    "vgg a": lambda b: layout(b, nets(b).vgg.vgg_a, {}, 256, spatial_squeeze=False, is_training=False),
    "vgg 16": lambda b: layout(b, nets(b).vgg.vgg_16, nets(b).vgg.vgg_arg_scope(), num_classes=7),
    "vgg 19": lambda b: layout(b, nets(b).vgg.vgg_19, {}, scope="other"),
    "alexnet": lambda b: layout(b, nets(b).alexnet.alexnet_v2, nets(b).alexnet.alexnet_v2_arg_scope()),
    "resnet v1 50": lambda b: layout(b, nets(b).resnet_v1.resnet_v1_50, nets(b).resnet_v1.resnet_arg_scope()),
    "resnet v2 50": lambda b: layout(b, nets(b).resnet_v2.resnet_v2_50, {}, num_classes=10),
    "small resnet v1": lambda b: small(b, "resnet_v1", num_classes=3),
    "small resnet v2": lambda b: small(b, "resnet_v2", global_pool=False, output_stride=1, include_root_block=False),
    "bad output stride": lambda b: small(b, "resnet_v1", output_stride=12),
    "provided": provided,
    "evaluated": evaluated,
}
