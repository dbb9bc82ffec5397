import random
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from checkpoint_support import DATA, cases, expected_array, mutate
from minigraph.formats import protos, table
from minigraph.formats.checkpoint import Entry, latest_checkpoint, naming, open_checkpoint, write_bundle
from minigraph.framework import errors


def rewrite_table(path, change):
    entries = dict(table.Table(str(path)).items())
    change(entries)
    with open(path, "wb") as file:
        table.write_table(file, entries)


def read_all(prefix):
    reader = open_checkpoint(prefix)
    return {name: reader.read(name).tolist() for name in reader.names()}


@pytest.mark.parametrize(("folder", "case"), cases("tensors"))
def test_stored_tensors(folder, case):
    reader = open_checkpoint(folder / case["path"] if "path" in case else latest_checkpoint(folder))
    assert set(reader.names()) - {"_CHECKPOINTABLE_OBJECT_GRAPH"} == set(case["tensors"])
    for name, tensor in case["tensors"].items():
        assert (reader.dtype(name).name, list(reader.shape(name))) == (tensor["dtype"], tensor["shape"])
        expected = expected_array(tensor, np.dtype(reader.dtype(name).as_numpy_dtype))
        actual = reader.read(name)
        assert (actual.dtype, actual.shape, actual.tolist()) == (expected.dtype, expected.shape, expected.tolist())


@pytest.mark.parametrize(("folder", "case"), cases("name_format"))
def test_an_index_of_several_blocks(folder, case):
    assert read_all(folder / case["path"]) == {case["name_format"].format(i): i for i in range(case["count"])}


@pytest.mark.parametrize(("folder", "case"), cases("restore_in_parts"))
def test_reading_in_another_split(folder, case):
    reader = open_checkpoint(folder / case["path"])
    for name, count in case["restore_in_parts"].items():
        expected = expected_array(case["tensors"][name], np.dtype("float32"))
        for axis, size in enumerate(expected.shape):
            for part in range(count):
                index = [slice(None)] * expected.ndim
                index[axis] = slice(size * part // count, size * (part + 1) // count)
                np.testing.assert_array_equal(reader.read(name, index), expected[tuple(index)], strict=True)


def test_a_slice_of_a_v1_tensor():
    reader = open_checkpoint(DATA / "v1_format/old.ckpt")
    np.testing.assert_array_equal(reader.read("layer/w", np.s_[1:, :2]), reader.read("layer/w")[1:, :2])


def test_bad_requests():
    reader = open_checkpoint(DATA / "partitioned/model")
    with pytest.raises(errors.NotFoundError, match="Key row not found in checkpoint"):
        reader.read("row")
    for index in np.s_[:201, :], np.s_[-1:, :], np.s_[::2, :], np.s_[3:2, :], np.s_[:,], np.s_[:, :, :]:
        with pytest.raises(errors.InvalidArgumentError, match="'rows'"):
            reader.read("rows", index)
    with pytest.raises(ValueError, match="float32"):
        reader.read("rows", out=np.empty((200, 2)))


@pytest.mark.parametrize(
    ("name", "error_class"),
    [
        ("model.ckpt-3.data-00000-of-00001", errors.DataLossError),
        ("model.ckpt-3.meta", errors.DataLossError),
        ("checkpoint", errors.DataLossError),
        ("", errors.DataLossError),
        ("model.ckpt-3.index", errors.NotFoundError),
        ("model.ckpt", errors.NotFoundError),
        ("other", errors.NotFoundError),
    ],
)
def test_a_path_that_is_no_prefix_names_the_prefix(name, error_class):
    with pytest.raises(error_class) as caught:
        open_checkpoint(DATA / "conv_ref" / name)
    assert f"prefix: {str(DATA / 'conv_ref/model.ckpt-3')!r}" in caught.value.message


def test_a_missing_shard_spares_the_others(tmp_path):
    write_bundle(tmp_path / "m", [Entry("a", np.ones(1)), Entry("b", np.ones(1), shard=1)])
    (tmp_path / "m.data-00001-of-00002").unlink()
    reader = open_checkpoint(tmp_path / "m")
    assert reader.read("a") == 1
    with pytest.raises(errors.NotFoundError, match="data-00001-of-00002"):
        reader.read("b")


def test_an_unsupported_type_spares_the_other_tensors(tmp_path):
    write_bundle(tmp_path / "m", {"a": np.ones(1)})
    unknown = protos.BundleEntryProto(dtype=99).SerializeToString()
    rewrite_table(tmp_path / "m.index", lambda entries: entries.update({b"b": unknown}))
    reader = open_checkpoint(tmp_path / "m")
    assert reader.read("a") == 1
    with pytest.raises(errors.DataLossError, match="DataType 99"):
        reader.dtype("b")


DAMAGED = ["dtypes/all", "partitioned/model", "sharded/model", "snappy_index/model.ckpt-3", "v1_format/old.ckpt"]


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_is_reported_or_harmless(tmp_path, name):
    shutil.copytree((DATA / name).parent, tmp_path, dirs_exist_ok=True)
    prefix, generator = tmp_path / Path(name).name, random.Random(name)
    expected, detected = read_all(prefix), 0
    for path in sorted(tmp_path.glob(prefix.name + "*")):
        original = path.read_bytes()
        for _ in range(60):
            path.write_bytes(mutate(original, generator))
            try:
                assert read_all(prefix) == expected
            except errors.DataLossError:
                detected += 1
        path.write_bytes(original)
    assert detected > 40


@pytest.mark.parametrize("name", DAMAGED)
def test_hostile_tables_with_valid_checksums(tmp_path, monkeypatch, name):
    class MatchesAnything:
        def __ne__(self, other):
            return False

    monkeypatch.setattr(table, "stored_crc", lambda *_: MatchesAnything())
    shutil.copytree((DATA / name).parent, tmp_path, dirs_exist_ok=True)
    prefix, generator = tmp_path / Path(name).name, random.Random(name)
    path = prefix if prefix.exists() else Path(f"{prefix}.index")
    original, detected = path.read_bytes(), 0
    for _ in range(400):
        start, patch = generator.randrange(len(original) - 8), mutate(b"\1", generator)
        path.write_bytes(original[:start] + patch + original[start + len(patch) :])
        try:
            read_all(prefix)
        except errors.DataLossError:
            detected += 1
        except errors.NotFoundError as error:
            # Another count of shards cannot be told from a missing file.
            assert ".data-" in error.message
    assert detected > 100


@pytest.mark.parametrize(
    "fields",
    [
        {"dtype": 1, "shape": {"dim": [{"size": 2**30}]}, "size": 2**32},
        {"dtype": 7, "shape": {"dim": [{"size": 2**30}]}, "size": 8},
        {"dtype": 7, "size": 2**40},
        {"dtype": 1, "shape": {"dim": [{"size": 0}, {"size": 2**62}]}},
        {"dtype": 1, "shape": {"dim": [{"size": 1}] * 100}, "size": 4},
        {"dtype": 1, "shape": {"dim": [{"size": -1}]}},
        {"dtype": 1, "size": 4, "offset": -4},
        {"dtype": 1, "size": 4, "shard_id": 1},
        {"dtype": 21, "size": 8},
        {"dtype": 99},
    ],
)
def test_hostile_entries_allocate_nothing(tmp_path, fields):
    write_bundle(tmp_path / "m", {"x": np.zeros(1)})
    hostile = {b"x": protos.BundleEntryProto(**fields).SerializeToString()}
    rewrite_table(tmp_path / "m.index", lambda entries: entries.update(hostile))
    tracemalloc.start()
    try:
        with pytest.raises(errors.DataLossError):
            read_all(tmp_path / "m")
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_an_overlap_cannot_hide_a_gap(tmp_path):
    def move_second_slice(entries):
        listing = protos.BundleEntryProto.FromString(entries[b"x"])
        listing.slices[1].extent[0].start = 1
        entries[b"x"] = listing.SerializeToString()
        entries[naming.slice_key("x", [(1, 2)])] = entries.pop(naming.slice_key("x", [(2, 2)]))

    write_bundle(tmp_path / "m", [Entry("x", np.ones(2), [4], [start]) for start in (0, 2)])
    rewrite_table(tmp_path / "m.index", move_second_slice)
    with pytest.raises(errors.DataLossError, match="overlap"):
        read_all(tmp_path / "m")


@pytest.mark.tensorflow
def test_sharded_and_partitioned_v1(tensorflow, tmp_path):
    types = ["float16", "float64", "int8", "int16", "int32", "uint8", "bool", "complex64", "complex128"]
    script = """
        for number, name in enumerate(sys.argv[2:]):
            with tf.device("/cpu:%d" % (number % 2)):
                tf.Variable(np.arange(-2, 2).astype(name), name=name)
        value = tf.reshape(tf.range(12.0), [4, 3])
        tf.get_variable("parts", initializer=value, partitioner=tf.fixed_size_partitioner(3))
        with tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as session:
            session.run(tf.global_variables_initializer())
            tf.train.Saver(write_version=1, sharded=True).save(session, sys.argv[1])
    """
    tensorflow(script, tmp_path / "m", *types)
    expected = {name: np.arange(-2, 2).astype(name).tolist() for name in types}
    assert read_all(latest_checkpoint(tmp_path)) == {**expected, "parts": np.arange(12).reshape(4, 3).tolist()}
