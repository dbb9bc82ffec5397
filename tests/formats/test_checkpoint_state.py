import json
import os
from pathlib import Path

import numpy as np
import pytest

from minigraph.formats import checkpoint
from minigraph.framework import errors

DATA = Path(__file__).parents[1] / "data"


def save(prefix):
    checkpoint.write_bundle(prefix, {"x": np.ones(1)})


def test_tensorflows_state_files():
    (case,) = json.loads((DATA / "rotated/expected.json").read_text())["cases"]
    state = checkpoint.get_checkpoint_state(DATA / "rotated")
    assert checkpoint.latest_checkpoint(DATA / "rotated") == str(DATA / "rotated" / case["latest"])
    assert state.all_model_checkpoint_paths == [str(DATA / "rotated" / name) for name in case["all"]]
    managed = checkpoint.get_checkpoint_state(DATA / "object_based")
    assert managed.all_model_checkpoint_timestamps[0] > managed.last_preserved_timestamp > 0
    assert checkpoint.latest_checkpoint(DATA / "v1_format") == str(DATA / "v1_format/old.ckpt")


@pytest.mark.parametrize(
    ("arguments", "paths"),
    [
        (("r", "r/a"), ["a"]),
        (("", "a"), ["a"]),
        (("r", "r/a", ["q/b", "/x/c"]), ["../q/b", "/x/c", "a"]),
        (("r", "r/a", ["r/a", "r/b"]), ["a", "b", "a"]),
        (("/r", "r/a", ["r/b", "r/a"]), ["r/b", "r/a"]),
        ((Path("r"), Path("/r/a"), (Path("r/b"),), [1.0, 2.0]), ["b", "/r/a"]),
    ],
)
def test_generated_paths(arguments, paths):
    state = checkpoint.generate_checkpoint_state_proto(*arguments)
    assert (state.model_checkpoint_path, state.all_model_checkpoint_paths) == (paths[-1], paths)


def test_the_callers_list_gains_the_latest_path():
    paths = ["/r/a"]
    checkpoint.generate_checkpoint_state_proto("/r", "/r/b", paths)
    assert paths == ["/r/a", "/r/b"]


def test_written_text(tmp_path):
    state = checkpoint.generate_checkpoint_state_proto(tmp_path, tmp_path / "é")
    checkpoint.write_checkpoint_state(tmp_path, state, "latest", save_relative_paths=True)
    assert os.listdir(tmp_path) == ["latest"]
    expected = 'model_checkpoint_path: "\\303\\251"\nall_model_checkpoint_paths: "\\303\\251"\n'
    assert (tmp_path / "latest").read_text() == expected


def test_refused_updates(tmp_path):
    with pytest.raises(ValueError, match="timestamps"):
        checkpoint.update_checkpoint_state(tmp_path, "b", ["a"], all_model_checkpoint_timestamps=[1.0])
    with pytest.raises(RuntimeError, match="conflicts"):
        checkpoint.update_checkpoint_state(tmp_path, tmp_path / "checkpoint")
    with pytest.raises(errors.NotFoundError):
        checkpoint.update_checkpoint_state(tmp_path / "missing", "a")
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("entry", ["é", r"\303\251", "./é", "/gone/é", r"D:\\runs\\é", "D:/runs/é", r"\\\\pc\\runs\\é"])
def test_entries_are_found_in_a_moved_folder(tmp_path, entry):
    folder = tmp_path / "run[1]*"
    save(folder / "é")
    text = f'model_checkpoint_path: "{entry}"\r\nall_model_checkpoint_paths: "{entry}"\r\n'
    (folder / "checkpoint").write_bytes(text.encode())
    assert Path(checkpoint.latest_checkpoint(folder)) == folder / "é"
    assert Path(checkpoint.get_checkpoint_state(folder).all_model_checkpoint_paths[0]) == folder / "é"


def test_an_absolute_entry_that_exists_wins(tmp_path):
    save(tmp_path / "m")
    save(tmp_path / "elsewhere/m")
    checkpoint.update_checkpoint_state(tmp_path, tmp_path / "elsewhere/m")
    assert checkpoint.latest_checkpoint(tmp_path) == str(tmp_path / "elsewhere/m")


def test_missing_or_unusable_state(tmp_path):
    assert checkpoint.get_checkpoint_state(tmp_path) is None
    for content in b"junk", b"\xff", b'model_checkpoint_path: "\\377"', b'model_checkpoint_path: "gone\\000"':
        (tmp_path / "checkpoint").write_bytes(content)
        assert checkpoint.latest_checkpoint(tmp_path) is None
    (tmp_path / "checkpoint").write_bytes(b"")
    with pytest.raises(ValueError, match="Invalid checkpoint state"):
        checkpoint.get_checkpoint_state(tmp_path)


def test_existence_times_and_removal(tmp_path):
    for name in "m[1]", "m1":
        save(tmp_path / name)
    for name in "m[1].meta", "old-00000-of-00002", "old-00001-of-00002", "old.graph":
        (tmp_path / name).touch()
    os.utime(tmp_path / "m[1].index", (5, 7))
    assert checkpoint.get_checkpoint_mtimes([tmp_path / "absent", tmp_path / "m[1]"]) == [7.0]
    assert checkpoint.checkpoint_exists(tmp_path / "old-?????-of-00002")
    assert checkpoint.checkpoint_exists(tmp_path / "m*")
    checkpoint.remove_checkpoint(tmp_path / "m[1]")
    checkpoint.remove_checkpoint(tmp_path / "m*")
    checkpoint.remove_checkpoint(tmp_path / "old-?????-of-00002", 1, "graph")
    assert not checkpoint.checkpoint_exists(tmp_path / "m[1]")
    assert sorted(os.listdir(tmp_path)) == ["m1.data-00000-of-00001", "m1.index"]
