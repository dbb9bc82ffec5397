"""Expected tags, buckets, pixels and samples are those that TensorFlow 1.15 gives."""

import io
import json
import sys

import numpy as np
import pytest
from PIL import Image

import minigraph as tf


def values_of(summary, feeds=None):
    with tf.Session() as session:
        return tf.Summary.FromString(session.run(summary, feeds)).value


def test_names_tags_and_collections():
    with tf.name_scope("o"):
        first = tf.summary.scalar("/a b:0", 1, family="f")
    tf.summary.scalar("x", 2.5)
    tf.summary.scalar("x", np.float16(3))
    tf.summary.scalar("apart", 4.0, collections=["other"])
    merged = tf.summary.merge_all()
    assert (first.name, merged.name) == ("o/f/a_b_0:0", "Merge/MergeSummary:0")
    assert [(v.tag, v.simple_value) for v in values_of(merged)] == [("f/o/f/a_b_0", 1), ("x", 2.5), ("x_1", 3)]
    assert [v.tag for v in values_of(tf.summary.merge_all("other"))] == ["apart"]
    assert tf.summary.merge_all(scope="nothing") is None


def test_histogram_buckets():
    summaries = [tf.summary.histogram("h", np.float64(x)) for x in ([0, 1, -2, 1, 1e30], [])]
    full, empty = (value.histo for value in values_of(tf.summary.merge(summaries)))
    assert (full.min, full.max, full.num, full.sum) == (-2, 1e30, 5, 1e30)
    assert list(full.bucket) == [0, 1, 0, 1, 0, 2, 0, 1]
    assert list(full.bucket_limit) == [
        *(-2.1628190051144287, -1.9661990955585713, 0.0, 1e-12, 0.917246389039776, 1.0089710279437536),
        *(9.920775621859783e19, sys.float_info.max),
    ]
    assert (empty.min, list(empty.bucket), list(empty.bucket_limit)) == (sys.float_info.max, [0], [sys.float_info.max])


@pytest.mark.parametrize(
    ("given", "channels", "expected"),
    [
        (np.float32([0, 0.5, 2, np.nan]), 1, [0, 63, 255, 255]),
        (np.float32([-1, 0.3, 2, 0]), 1, [64, 147, 255, 128]),
        (np.float32([-1e-7, 0]), 1, [128, 128]),
        (np.float32([0, 1, 2, np.inf, 9, 9]), 3, [0, 127, 255, 255, 0, 0]),
        (np.uint8([1, 2, 3, 4]), 4, [1, 2, 3, 4]),
    ],
)
def test_image_pixels(given, channels, expected):
    values = values_of(tf.summary.image("i", np.tile(given.reshape(1, -1, 1, channels), [4, 1, 1, 1])))
    assert [value.tag for value in values] == ["i/image/0", "i/image/1", "i/image/2"]
    assert np.ravel(Image.open(io.BytesIO(values[2].image.encoded_image_string))).tolist() == expected


def test_audio_and_text():
    tf.summary.audio("a", [[0.5, -2, 1, 0.00002]], 8000, max_outputs=1)
    tf.summary.text("t", tf.constant(["a", "b"]))
    sound, text = values_of(tf.summary.merge_all())
    assert (sound.tag, sound.audio.length_frames) == ("a/audio", 4)
    assert sound.audio.encoded_audio_string.endswith(b"\x10\0data\x08\0\0\0\0@\0\x80\xff\x7f\x01\0")
    assert (text.metadata.plugin_data.plugin_name, list(text.tensor.string_val)) == ("text", [b"a", b"b"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tf.summary.scalar("s", [1.0]), r"not the same shape: \[\] != \[1\] \(tag 's'\)"),
        (lambda: tf.summary.histogram("h", [np.nan]), "Nan in summary histogram for: h"),
        (lambda: tf.summary.histogram("h", [np.inf]), "Infinity in summary histogram"),
        (lambda: tf.summary.image("i", np.zeros((1, 1, 2, 2))), "last dim 1, 3, or 4"),
        (lambda: tf.summary.audio("a", [[0.0]], 0), "sample_rate"),
        (lambda: tf.summary.merge([tf.summary.scalar("d", 1)] * 2), "Duplicate tag d"),
        (lambda: tf.summary.merge([b"\xff"]), "Could not parse"),
    ],
)
def test_bad_values_name_the_line(make, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"(?s){message}.*test_summaries.py"):
        values_of(make())


def test_the_numerics_of_a_step_with_summaries_stay_compiled():
    x = tf.placeholder(tf.float32, [3])
    tf.summary.scalar("sum", tf.reduce_sum(x * x))
    tf.summary.histogram("doubled", 2 * x)
    with tf.Session() as session:
        total, doubled = tf.Summary.FromString(session.run(tf.summary.merge_all(), {x: [1, 2, 3]})).value
        assert (total.simple_value, doubled.histo.sum, session.compile_count) == (14, 12, 1)


def test_file_writer(tmp_path):
    note = tf.summary.text("note", tf.constant("hello"))
    with tf.Session() as session, tf.summary.FileWriter(tmp_path / "a", session.graph, filename_suffix=".x") as writer:
        for step in np.int64(1), 2:
            writer.add_summary(session.run(note), step)
        writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="s", simple_value=1)]))
        writer.add_run_metadata(tf.RunMetadata(), "first")
        with pytest.raises(ValueError, match="already used"):
            writer.add_run_metadata(tf.RunMetadata(), "first")
        with pytest.raises(TypeError, match="running a summary op"):
            writer.add_summary(note)
        (path,) = (tmp_path / "a").glob("events.out.tfevents.*.x")
        events = list(tf.train.summary_iterator(path))
    kinds = ["file_version", "graph_def", "meta_graph_def", "summary", "summary", "summary", "tagged_run_metadata"]
    assert [event.WhichOneof("what") for event in events] == kinds
    assert [(event.step, event.summary.value[0].HasField("metadata")) for event in events[3:5]] == [
        (1, True),
        (2, False),
    ]
    with pytest.warns(UserWarning, match="closed FileWriter"):
        writer.add_session_log(tf.SessionLog(status=tf.SessionLog.STOP))
    writer.reopen()
    writer.close()
    assert [len(list(tf.train.summary_iterator(each))) for each in sorted((tmp_path / "a").iterdir())] == [7, 1]


def test_the_cache_has_one_writer_for_each_directory(tmp_path):
    cache = tf.summary.FileWriterCache
    first = cache.get(tmp_path)
    assert cache.get(str(tmp_path)) is first
    cache.clear()
    assert cache.get(tmp_path) is not first
    cache.clear()


@pytest.mark.tensorflow
def test_tensorboard_opens_our_events_and_tensorflow_runs_our_graph(tmp_path, tensorflow):
    x = tf.constant(np.random.default_rng(0).normal(size=(2, 5, 4, 3)).astype(np.float32))
    tf.summary.scalar("s", tf.reduce_max(x))
    tf.summary.histogram("h", x)
    tf.summary.image("i", x)
    tf.summary.audio("a", x[0, 0], 8000.0)
    tf.summary.text("t", tf.constant("hello"))
    with tf.Session() as session:
        merged = session.run(tf.summary.merge_all())
        with tf.summary.FileWriter(tmp_path, session.graph) as writer:
            writer.add_summary(merged, 7)
    script = """
        import json
        from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
        board = EventAccumulator(sys.argv[1]).Reload()
        tf.import_graph_def(tf.GraphDef.FromString(board.Graph().SerializeToString()), name="")
        session = tf.Session()
        theirs = {v.tag: v for v in tf.Summary.FromString(session.run("Merge/MergeSummary:0")).value}
        assert board.Scalars("s")[0][1:] == (7, theirs["s"].simple_value)
        ours = board.Histograms("h")[0].histogram_value
        assert (ours.bucket, ours.bucket_limit) == (theirs["h"].histo.bucket, theirs["h"].histo.bucket_limit)
        pngs = board.Images("i/image/1")[0].encoded_image_string, theirs["i/image/1"].image.encoded_image_string
        assert np.array_equal(*session.run([tf.image.decode_png(png) for png in pngs]))
        assert board.Audio("a/audio/2")[0].encoded_audio_string == theirs["a/audio/2"].audio.encoded_audio_string
        assert board.Tensors("t")[0].tensor_proto.SerializeToString() == theirs["t"].tensor.SerializeToString()
        print(json.dumps(sorted(board.PluginTagToContent("text"))))
    """
    assert json.loads(tensorflow(script, tmp_path)) == ["t"]


def test_the_description_of_a_summary():
    node = tf.NodeDef(op="TensorSummary", attr={"description": tf.AttrValue(s=b'{"typeHint": "text"}')})
    assert tf.summary.get_summary_description(node).type_hint == "text"
