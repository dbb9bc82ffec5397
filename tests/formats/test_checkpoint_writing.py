import errno
import itertools
import os
import shutil
import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from minigraph.formats.checkpoint import Entry, naming, open_checkpoint, update_checkpoint_state, write_bundle
from minigraph.formats.table import Table
from minigraph.framework import errors

DATA = Path(__file__).parents[1] / "data"
NUMBERS = ["float16", "float32", "float64", "complex64", "complex128", "bool", ml_dtypes.bfloat16]
NUMBERS += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def grid_entries(name, value, edges):
    """Splits `value` at the given edges of each axis, over three shards."""
    for number, box in enumerate(itertools.product(*map(itertools.pairwise, edges))):
        piece = value[tuple(slice(*axis) for axis in box)]
        yield Entry(name, piece, value.shape, [start for start, _ in box], shard=number % 3)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_every_type_and_layout(tmp_path, dtype):
    base = np.arange(24).astype(dtype).reshape(2, 3, 4)
    values = {"plain": base, "turned": base.T, "gaps": base[0, 0, ::2], "scalar": base[1, 1, 1], "empty": base[:, :0]}
    write_bundle(tmp_path / "new/folder/m", values)
    reader = open_checkpoint(tmp_path / "new/folder/m")
    for name, value in values.items():
        actual = reader.read(name)
        assert (actual.dtype, actual.shape, actual.tobytes()) == (value.dtype, value.shape, value.tobytes())


def test_foreign_byte_order_and_text(tmp_path):
    write_bundle(tmp_path / "m", {"big": np.array([1, 2], ">i4"), "é": np.array(["é", ""]), "s": np.array(b"one")})
    reader = open_checkpoint(tmp_path / "m")
    assert [reader.read(name).tolist() for name in ("big", "é", "s")] == [[1, 2], [b"\xc3\xa9", b""], b"one"]


@pytest.mark.parametrize("name", ["dtypes/all", "conv_ref/model.ckpt-3", "multi_block/many"])
def test_the_bytes_are_tensorflows(tmp_path, name):
    reader = open_checkpoint(DATA / name)
    write_bundle(tmp_path / "m", (Entry(name, reader.read(name)) for name in reader.names()))
    assert (tmp_path / "m.data-00000-of-00001").read_bytes() == (DATA / f"{name}.data-00000-of-00001").read_bytes()
    assert list(Table(f"{tmp_path}/m.index").items()) == list(Table(f"{DATA / name}.index").items())


def test_slice_keys():
    assert naming.slice_key("rows", [(67, 67), (0, 2)]) == b"\0rows" + bytes.fromhex("0001 0102 c043 c043 80 82")
    assert naming.slice_key("", [(0, -1), (8191, 8192)]) == bytes.fromhex("00 0001 0102 80 7f dfff e02000")


@pytest.mark.parametrize("seed", range(12))
def test_any_slice_of_any_split(tmp_path, seed):
    random = np.random.default_rng(seed)
    value = random.integers(1000, size=random.integers(1, 7, size=seed % 3 + 1))
    if seed % 2:
        value = value.astype("S").astype(object)
    edges = [sorted({0, size, *random.integers(size, size=2)}) for size in value.shape]
    write_bundle(tmp_path / "m", grid_entries("x", value, edges))
    reader = open_checkpoint(tmp_path / "m")
    assert reader.names() == ["x"]
    np.testing.assert_array_equal(reader.read("x", out=np.empty_like(value, order="F")), value)
    for _ in range(15):
        index = tuple(slice(*sorted(random.integers(size + 1, size=2))) for size in value.shape)
        np.testing.assert_array_equal(reader.read("x", index), value[index], strict=True)


@pytest.mark.parametrize("layout", [np.asarray, np.transpose])
def test_large_arrays_are_not_copied(tmp_path, layout):
    value = layout(np.arange(2**21, dtype=np.float64).reshape(2, -1))
    out = np.empty(value.shape)
    write_bundle(tmp_path / "m", {})
    tracemalloc.start()
    try:
        write_bundle(tmp_path / "m", {"x": value})
        assert open_checkpoint(tmp_path / "m").read("x", out=out) is out
        assert tracemalloc.get_traced_memory()[1] < value.nbytes / 4
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(out, value)


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([Entry("", np.ones(1))], "empty"),
        ([Entry("x", np.ones(1))] * 2, "twice"),
        ([Entry("x", np.ones(1), shard=-1)], "shard"),
        ([Entry("x", np.array([1], object))], "strings"),
        ([Entry("x", np.zeros(1, "datetime64[s]"))], "no type"),
        ([Entry("x", np.ones(2), [3])], "both"),
        ([Entry("x", np.ones(2), [3], [2])], "outside"),
        ([Entry("x", np.ones(2), [3], [0]), Entry("x", np.ones(2), [3], [1])], "overlap"),
        ([Entry("x", np.ones(2), [3], [0]), Entry("x", np.ones(2), [4], [2])], "disagree"),
        ([Entry("x", np.ones(3)), Entry("x", np.ones(2), [3], [0])], "whole"),
    ],
)
def test_refused_entries_lose_nothing(tmp_path, entries, reason):
    write_bundle(tmp_path / "m", {"old": np.ones(2)})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(errors.InvalidArgumentError, match=reason):
        write_bundle(tmp_path / "m", entries)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def write_version(folder, version, shard_count):
    write_bundle(folder / "m", [Entry(f"v{i}", np.array(version), shard=i % shard_count) for i in range(2)])


def stored_version(folder):
    if not (folder / "m.index").exists():
        return None
    reader = open_checkpoint(folder / "m")
    assert reader.read("v0") == reader.read("v1")
    return int(reader.read("v0"))


def before_each_step(patch, action):
    for name in "replace", "remove", "link", "fsync":
        real = getattr(os, name)

        def step(*arguments, name=name, real=real):
            action(name)
            return real(*arguments)

        patch.setattr(os, name, step)


@pytest.mark.parametrize(("old_shards", "new_shards"), [(1, 1), (2, 2), (2, 1), (1, 2)])
@pytest.mark.parametrize("hard_links", [True, False])
def test_a_kill_at_any_step_leaves_a_whole_checkpoint(tmp_path, monkeypatch, old_shards, new_shards, hard_links):
    folder, moments = tmp_path / "run", []
    write_version(folder, 1, old_shards)

    def snapshot(step):
        moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))
        if step == "link" and not hard_links:
            raise PermissionError

    with monkeypatch.context() as patch:
        before_each_step(patch, snapshot)
        write_version(folder, 2, new_shards)
    history = [version for version, _ in itertools.groupby(map(stored_version, moments))]
    assert history == ([1, 2] if hard_links else [1, None, 2])
    assert len(os.listdir(folder)) == 1 + new_shards
    for moment in moments:
        write_version(moment, 3, 1)
        assert (stored_version(moment), len(list(moment.glob("m.data-*")))) == (3, 1)


@pytest.mark.parametrize("failing", range(3))
def test_a_failed_rename_leaves_a_whole_checkpoint_and_no_temporaries(tmp_path, monkeypatch, failing):
    write_version(tmp_path, 1, 1)
    renames = itertools.count()

    def fail(step):
        if step == "replace" and next(renames) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    before_each_step(monkeypatch, fail)
    with pytest.raises(errors.ResourceExhaustedError, match="No space"):
        write_version(tmp_path, 2, 1)
    assert stored_version(tmp_path) == (2 if failing else 1)
    assert len(os.listdir(tmp_path)) == (3 if failing else 2)
    assert not list(tmp_path.glob("*.tmp*"))


@pytest.mark.tensorflow
def test_tensorflow_reads_what_we_write(tensorflow, tmp_path, monkeypatch):
    names = [np.dtype(dtype).name for dtype in NUMBERS if dtype not in ("uint32", "uint64")]
    entries = [Entry(name, np.arange(6).reshape(2, 3).astype(name)) for name in names]
    entries += [Entry(f"{number:05d}" + "x" * 300, np.int32(number)) for number in range(1000)]
    entries += [Entry("text", np.array([b"a\0", b"", b"b" * 200], object))]
    entries += grid_entries("parts", np.arange(60000.0).reshape(20000, 3), [[0, 70, 9000, 20000], [0, 1, 3]])
    write_bundle(tmp_path / "é", entries)
    update_checkpoint_state(tmp_path, tmp_path / "é")
    write_version(tmp_path, 1, 1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", lambda old, new, real=os.replace: real(old, new) if "index" in new else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            write_version(tmp_path, 2, 1)
    script = """
        prefix = tf.train.latest_checkpoint(sys.argv[1])
        def restore(name, dtype, spec=""):
            return tf.raw_ops.RestoreV2(prefix=prefix, tensor_names=[name], shape_and_slices=[spec], dtypes=[dtype])[0]
        with tf.Session() as session:
            for name in sys.argv[2:]:
                dtype = tf.as_dtype(name)
                expected = np.arange(6).reshape(2, 3).astype(dtype.as_numpy_dtype)
                assert session.run(restore(name, dtype)).tobytes() == expected.tobytes(), name
            part = session.run(restore("parts", tf.float64, "20000 3 60,10000:-"))
        assert (part == np.arange(60000).reshape(20000, 3)[60:10060]).all()
        reader = tf.train.load_checkpoint(prefix)
        assert reader.get_tensor("text").tolist() == [b"a\\0", b"", b"b" * 200]
        assert all(reader.get_tensor("%05d" % number + "x" * 300) == number for number in range(1000))
        interrupted = tf.train.load_checkpoint(sys.argv[1] + "/m")
        print(len(reader.get_variable_to_shape_map()), interrupted.get_tensor("v1"))
    """
    assert tensorflow(script, tmp_path, *names).split() == [str(len(names) + 1002), "2"]
