import gzip
import json
import random
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import minigraph as tf
from minigraph.formats.encoding import stored_crc

DATA = Path(__file__).parents[1] / "data"
RECORDS = [b"", b"a\0b", bytes(range(256)) * 600]


def case(name):
    (found,) = json.loads((DATA / name / "expected.json").read_text())["cases"]
    return DATA / name / found["path"], found


def write(path, records, options=None):
    with tf.io.TFRecordWriter(path, options) as writer:
        for record in records:
            writer.write(record)
    return path


def test_examples_written_by_tensorflow(tmp_path):
    path, expected = case("examples")
    records = list(tf.python_io.tf_record_iterator(path))
    features = [tf.train.Example.FromString(record).features.feature for record in records]
    assert expected["rows"] == [
        {
            "id": list(each["id"].int64_list.value),
            "values": list(each["values"].float_list.value),
            "text": [text.decode() for text in each["text"].bytes_list.value],
        }
        for each in features
    ]
    assert write(tmp_path / "copy", records).read_bytes() == path.read_bytes()


def test_events_written_by_tensorflow():
    path, expected = case("events")
    events = list(tf.train.summary_iterator(path))
    values = [(event.step, value) for event in events for value in event.summary.value]
    assert events[0].file_version == "brain.Event:2"
    assert tf.GraphDef.FromString(events[1].graph_def).node
    assert [[step, v.tag, v.simple_value] for step, v in values if v.HasField("simple_value")] == expected["scalars"]
    histograms = [[step, v.tag, v.histo.num, v.histo.min, v.histo.max] for step, v in values if v.HasField("histo")]
    assert histograms == expected["histograms"]


@pytest.mark.parametrize(
    ("options", "inflate"),
    [
        ("GZIP", gzip.decompress),
        (tf.io.TFRecordCompressionType.ZLIB, zlib.decompress),
        (tf.io.TFRecordOptions("ZLIB", flush_mode=zlib.Z_FULL_FLUSH, compression_level=1), zlib.decompress),
    ],
)
def test_compression_covers_the_whole_stream(tmp_path, options, inflate):
    packed = write(tmp_path / "packed", RECORDS, options)
    assert inflate(packed.read_bytes()) == write(tmp_path / "plain", RECORDS).read_bytes()
    packed.write_bytes(packed.read_bytes() * 2)
    assert list(tf.io.tf_record_iterator(packed, options)) == RECORDS * 2
    with pytest.raises(tf.errors.DataLossError, match="seems to be compressed"):
        list(tf.io.tf_record_iterator(packed))
    with pytest.raises(tf.errors.DataLossError, match="not compressed in this way"):
        list(tf.io.tf_record_iterator(tmp_path / "plain", options))


@pytest.mark.parametrize("options", ["", "GZIP"])
def test_flushed_records_can_be_read_while_writing(tmp_path, options):
    with tf.io.TFRecordWriter(tmp_path / "r", options) as writer:
        writer.write(b"one")
        writer.flush()
        assert list(tf.io.tf_record_iterator(tmp_path / "r", options)) == [b"one"]
        with pytest.raises(TypeError, match="SerializeToString"):
            writer.write(tf.train.Example())
    with pytest.raises(tf.errors.FailedPreconditionError, match="closed"):
        writer.write(b"two")


def test_a_writer_that_is_never_closed_loses_nothing(tmp_path):
    script = "import sys, minigraph as tf; w = tf.io.TFRecordWriter(sys.argv[1], 'GZIP'); w.write(b'kept')"
    subprocess.run([sys.executable, "-c", script, tmp_path / "r"], check=True, timeout=60)
    assert b"kept" in gzip.decompress((tmp_path / "r").read_bytes())


def test_bad_arguments(tmp_path):
    with pytest.raises(ValueError, match="compression_type"):
        tf.io.TFRecordOptions("zip")
    with pytest.raises(tf.errors.NotFoundError):
        next(tf.io.tf_record_iterator(tmp_path / "missing"))
    with pytest.raises(tf.errors.NotFoundError):
        tf.io.TFRecordWriter(tmp_path / "missing" / "r")


@pytest.mark.parametrize("size", [2**31 - 1, 2**63])
def test_an_absurd_length_is_refused(tmp_path, size):
    length = size.to_bytes(8, "little")
    (tmp_path / "r").write_bytes(length + stored_crc(length) + b"short")
    with pytest.raises(tf.errors.DataLossError):
        list(tf.io.tf_record_iterator(tmp_path / "r"))


def mutations(content, count):
    generator = random.Random(0)
    for _ in range(count):
        start = generator.randrange(len(content))
        noise = generator.randbytes(generator.randrange(4))
        yield content[:start] + generator.choice([b"", noise + content[start + generator.randrange(4) :]])


@pytest.mark.parametrize("options", ["", "GZIP", "ZLIB"])
def test_a_damaged_file_never_gives_a_wrong_record(tmp_path, options):
    records = list(tf.io.tf_record_iterator(case("examples")[0]))
    path, refusals = write(tmp_path / "r", records, options), 0
    for content in mutations(path.read_bytes(), 300):
        path.write_bytes(content)
        found = []
        try:
            found.extend(tf.io.tf_record_iterator(path, options))
        except tf.errors.DataLossError:
            refusals += 1
        assert found == records[: len(found)]
    assert refusals > 200


def test_damaged_events_with_valid_checksums_give_only_our_error(tmp_path):
    refusals = 0
    for content in mutations(list(tf.io.tf_record_iterator(case("events")[0]))[-1], 300):
        try:
            list(tf.train.summary_iterator(write(tmp_path / "events", [content])))
        except tf.errors.DataLossError:
            refusals += 1
    assert refusals > 100


@pytest.mark.tensorflow
def test_tensorflow_and_minigraph_read_each_other(tmp_path, tensorflow):
    feature = tf.train.Feature(int64_list=tf.train.Int64List(value=[-1, 2**40]))
    example = tf.train.SequenceExample(
        context=tf.train.Features(feature={"id": feature}),
        feature_lists=tf.train.FeatureLists(feature_list={"steps": tf.train.FeatureList(feature=[feature] * 2)}),
    )
    for kind in "", "GZIP", "ZLIB":
        write(tmp_path / f"ours{kind}", [example.SerializeToString()] * 3, kind)
    script = """
        for kind in "", "GZIP", "ZLIB":
            with tf.io.TFRecordWriter(sys.argv[1] + "/theirs" + kind, kind) as writer:
                for record in tf.io.tf_record_iterator(sys.argv[1] + "/ours" + kind, kind):
                    example = tf.train.SequenceExample.FromString(record)
                    assert example.feature_lists.feature_list["steps"].feature[1].int64_list.value == [-1, 2**40]
                    writer.write(example.SerializeToString())
    """
    tensorflow(script, tmp_path)
    for kind in "", "GZIP", "ZLIB":
        records = tf.io.tf_record_iterator(tmp_path / f"theirs{kind}", kind)
        assert [*map(tf.train.SequenceExample.FromString, records)] == [example] * 3
