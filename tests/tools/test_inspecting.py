import os
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

from checkpoint_support import DATA, mutate
from minigraph.formats import protos
from minigraph.formats.checkpoint import open_checkpoint, write_bundle
from minigraph.tools.cli import main


@pytest.fixture
def inspect(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(["inspect", *map(str, words)]), *capsys.readouterr())


@pytest.mark.parametrize("name", ["", "checkpoint", "model", "model.index", "model.data-00000-of-00001"])
def test_any_path_of_a_checkpoint_lists_it(inspect, name):
    status, out, _ = inspect(DATA / "partitioned" / name)
    listing = ["  columns  float32  [3, 5]", "  rows     float32  [200, 2]", "Tensors: 2. Elements: 415."]
    assert (status, out.splitlines()[1:]) == (0, listing)


def test_graphs_and_saved_models(inspect, tmp_path):
    meta = protos.MetaGraphDef.FromString((DATA / "conv_ref/model.ckpt-3.meta").read_bytes())
    meta.meta_info_def.tags.append("serve")
    meta.signature_def["predict"].inputs["x"].name = "images:0"
    (tmp_path / "saved_model.pb").write_bytes(protos.SavedModel(meta_graphs=[meta]).SerializeToString())
    (tmp_path / "g.pb").write_bytes(meta.graph_def.SerializeToString())
    write_bundle("variables/variables", {"only": np.int32(5)})
    for path in (DATA / "conv_ref/model.ckpt-3.meta", "g.pb", "."):
        assert "\n  images  float32  [?, 6, 6, 2]\n" in inspect(path)[1]
    assert all(part in inspect(".")[1] for part in ("Tags: serve", "input x: images:0", "  only  int32  []"))
    assert "  conv/kernel/read = Identity(conv/kernel)\n" in inspect("g.pb", "--full")[1]
    assert inspect("g.pb", "-t", "Reshape/shape")[1] == "Reshape/shape  int32  [2]\n[-1 27]\n"


def test_printing(inspect):
    write_bundle("m", {"long": np.arange(2000), "odd\x1b\n": np.float32(0.1)})
    assert inspect("m", "-t", "odd\x1b\n")[1] == "odd\\x1b\\n  float32  []\n0.1\n"
    assert ["1000" in inspect("m", "-t", "long:0", *full)[1] for full in ([], ["--full"])] == [False, True]
    assert inspect(DATA / "object_based", "-t", "step")[1].endswith("\n12\n")


def test_comparing(inspect):
    same = {"nan": np.array([np.nan, np.inf]), "text": np.array(b"a", object)}
    write_bundle("a", same | {"x": np.array([1.0, 2.0]), "big": np.int64(2**62), "s": np.zeros(1), "a": np.int8(0)})
    write_bundle("b", same | {"x": np.array([1.0, 2.5]), "big": np.int64(2**62 + 1), "s": np.zeros(2)})
    status, out, _ = inspect("a", "--compare", "b")
    assert status == 1
    assert out.splitlines() == [
        "a: only in a",
        "big: 1 of 1 elements differ, by up to 1",
        "s: float64 [1] against float64 [2]",
        "x: 1 of 2 elements differ, by up to 0.5",
        "4 of 6 tensors differ.",
    ]
    assert inspect("a", "--compare", "b", "-t", "x", "--atol", 0.5)[0] == 0
    assert inspect(DATA / "dtypes", "--compare", DATA / "dtypes")[0] == 0


def test_exporting_needs_no_pickles(inspect):
    assert inspect(DATA / "dtypes", "--export", "out.npz")[0] == 0
    reader = open_checkpoint(DATA / "dtypes/all")
    with np.load("out.npz") as exported:
        assert sorted(exported) == reader.names()
        for name, value in exported.items():
            np.testing.assert_array_equal(value, reader.read(name).astype(value.dtype), strict=True)


def test_damage(inspect, tmp_path):
    shutil.copytree(DATA / "sharded", "m")
    assert inspect("m", "--verify")[:2] == (0, "4 of 4 tensors are intact.\n")
    (tmp_path / "m/model.data-00001-of-00002").write_bytes(b"")
    assert inspect("m", "--verify")[0] == 1
    assert (inspect("m", "--export", "out.npz")[0], os.listdir()) == (2, ["m"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent"], "Failed to find"),
        (["absent.pb"], "No such file"),
        (["."], "names no checkpoint"),
        ([DATA / "README.md"], "Unable to read"),
        ([DATA / "rotated/model"], "model-10"),
        ([DATA / "partitioned", "-t", "row"], "has 'rows'"),
        ([DATA / "partitioned", "--export", "x"], ".npz"),
        ([DATA / "partitioned", "--export", "absent/x.npz"], "No such file"),
    ],
)
def test_an_error_is_one_line(inspect, words, message):
    status, out, error = inspect(*words)
    assert (status, out, error.count("\n")) == (2, "", 1) and message in error


def test_mutated_graphs_give_no_traceback(inspect, tmp_path):
    original, generator, statuses = (DATA / "conv_ref/model.ckpt-3.meta").read_bytes(), random.Random(0), set()
    for _ in range(25):
        (tmp_path / "m.meta").write_bytes(mutate(original, generator))
        statuses.add(inspect("m.meta", "--compare", "m.meta")[0])
    assert statuses == {0, 2}


def test_the_module_runs():
    command = [sys.executable, "-m", "minigraph", "inspect", DATA / "rotated/model-9", "--compare", DATA / "rotated"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "1 of 1 tensors differ.")
