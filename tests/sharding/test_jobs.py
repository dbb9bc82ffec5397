"""Real jobs of 2 and 3 ranks on this machine. Each launch runs several of the scripts in `jobs.py`."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf
from minigraph.framework import job
from support import assert_close

SCRIPT = Path(__file__).with_name("jobs.py")


def launch(ranks, folder, *names):
    paths = os.pathsep.join([str(SCRIPT.parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])])
    mpiexec = shutil.which("mpiexec", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    assert mpiexec, "These tests need the mpi extra."
    command = [mpiexec, "-n", str(ranks), sys.executable, str(SCRIPT), str(folder), *names]
    environment = {**os.environ, "PYTHONPATH": paths}
    return subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment, check=False)


def results(ranks, folder, *names):
    done = launch(ranks, folder, *names)
    assert done.returncode == 0, done.stderr
    found = [json.loads((folder / f"rank{rank}.json").read_text()) for rank in range(ranks)]
    return {name: [each[name] for each in found] for name in names}


def test_jobs_give_the_numbers_of_one_process_and_resume_with_another_rank_count(tmp_path_factory):
    scripts, alone = runpy.run_path(str(SCRIPT)), tmp_path_factory.mktemp("alone")
    mesh = scripts["train_on_mesh"](alone)
    with tf.Graph().as_default():
        replicas = scripts["train_replicas"](alone)
    folder = tmp_path_factory.mktemp("job")
    assert launch(2, folder, "die_midway").returncode != 0
    assert tf.train.latest_checkpoint(folder).endswith("model-3")
    assert len([*folder.glob("model-3.data-*-of-00002")]) == 2

    three = results(3, folder, "train_on_mesh", "train_replicas")
    for resumed in three["train_on_mesh"]:
        assert_close(resumed["losses"], mesh["losses"][3:])
        assert resumed["stored"] < 0.45 * mesh["stored"]
    for each in three["train_replicas"]:
        assert_close(each["values"], replicas["values"])
        assert each["sums"] == [8 * (5 * 7 + 7 + 7 * 4 + 4)], "the dense gradients go in one bucket"
    assert_close(tf.train.load_variable(folder / "model-6", "up"), mesh["up"])
    assert_close(tf.train.load_variable(folder / "replicas", "offset"), replicas["values"][-4:])
    assert not [*folder.glob("*temp*"), *folder.glob("*.tmp*"), *folder.glob("model-4*")]


def test_two_ranks_agree_or_say_why_not(tmp_path):
    names = ["random_graphs", "draw_without_seed", "start_differently", "save_by_the_clock", "read_datasets"]
    found = results(2, tmp_path, *names, "fail_to_write", "fetch_on_chief")
    assert all("different values for scale" in message for message in found["start_differently"])
    assert found["save_by_the_clock"] == [[4] * 4] * 2
    assert found["read_datasets"] == [[[[0, 1], 0], [[3], 2]], [[[2], 1], [[], 3]]]
    assert found["random_graphs"] == [True, True]
    first, second = found["draw_without_seed"]
    assert first == second and len(set(first)) == 15

    assert "Rank 1 failed" in found["fail_to_write"][0]
    assert all("the disk is full" in message for message in found["fail_to_write"])
    assert tf.train.latest_checkpoint(tmp_path / "full").endswith("first")
    assert not [*tmp_path.glob("full/second*")]
    assert_close(tf.train.load_variable(tmp_path / "full", "w"), np.arange(6.0))

    (fetched, total, late), (refused, other_total) = found["fetch_on_chief"]
    assert "not only on the chief" in fetched and "running something else" in refused
    assert total == other_total == 55
    assert "another rank has ended" in late


def test_a_rank_that_raises_ends_the_job(tmp_path):
    done = launch(2, tmp_path, "raise_on_one_rank")
    assert done.returncode != 0
    assert "bad data on this rank" in done.stderr and "rank 1 failed" in done.stderr


def test_a_rank_that_never_comes_is_a_timeout(tmp_path):
    done = launch(2, tmp_path, "oversleep")
    assert done.returncode != 0
    assert "DeadlineExceededError" in done.stderr and "MINIGRAPH_RANK_TIMEOUT" in done.stderr


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PMI_SIZE", "2")
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    job.join.cache_clear()
    with pytest.raises(ImportError, match=r"minigraph\[mpi\]"):
        tf.distribute.experimental.MultiWorkerMirroredStrategy()


def test_a_tensorflow_cluster_is_not_taken_for_one_worker(monkeypatch):
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": {"worker": ["first", "second"]}}))
    with pytest.raises(NotImplementedError, match="mpiexec"):
        tf.distribute.experimental.MultiWorkerMirroredStrategy()


@pytest.mark.tensorflow
def test_tensorflow_restores_what_ranks_wrote(tensorflow, tmp_path):
    expected = results(3, tmp_path, "train_on_mesh")["train_on_mesh"][0]["up"]
    script = """
        up = tf.get_variable("up", [5, 7], tf.float64)
        with tf.Session() as session:
            tf.train.Saver().restore(session, tf.train.latest_checkpoint(sys.argv[1]))
            print(session.run(up).tolist())
    """
    assert json.loads(tensorflow(script, tmp_path)) == expected
