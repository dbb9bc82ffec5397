"""Saves that run in the background, fail or are killed."""

import errno
import itertools
import os
import signal
import subprocess
import sys
import textwrap
import threading

import numpy as np
import pytest

import minigraph as tf
from checkpoint_support import initialized_session, prefixes

ASYNC = tf.train.CheckpointOptions(experimental_enable_async_checkpoint=True)


@pytest.fixture
def gate(monkeypatch):
    """Holds up the disk, for other threads, until it is set."""
    event, fsync = threading.Event(), os.fsync

    def slow_fsync(descriptor):
        assert threading.current_thread() is threading.main_thread() or event.wait(30)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", slow_fsync)
    yield event
    event.set()


def test_an_asynchronous_save_stores_the_values_at_the_call_and_publishes_last(gate, monkeypatch, tmp_path):
    root = tf.train.Checkpoint(v=tf.Variable(np.ones(100_000)))
    manager = tf.train.CheckpointManager(root, "run", 1)
    with initialized_session().as_default():
        manager.save()
        assert manager.save(options=ASYNC) == "run/ckpt-2"
        root.v.load(np.zeros(100_000))
        assert prefixes("run") == ["ckpt-1"] and "ckpt-2" not in (tmp_path / "run/checkpoint").read_text()
        monkeypatch.chdir("run")
        threading.Timer(0.02, gate.set).start()
        root.restore(tf.train.latest_checkpoint(".")).run_restore_ops()
        assert root.v.eval().all() and prefixes() == ["ckpt-2"]


@pytest.mark.parametrize("next_call", ["sync", "save", "restore"])
def test_an_asynchronous_failure_is_raised_once_by_the_next_call(monkeypatch, next_call):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    root = tf.train.Checkpoint(v=tf.Variable(1.0))
    manager = tf.train.CheckpointManager(root, ".", 1)
    with initialized_session().as_default():
        manager.save()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full_disk)
            manager.save(options=ASYNC)
            assert manager.checkpoints == ["./ckpt-1"]
        with pytest.raises(tf.errors.ResourceExhaustedError, match="No space"):
            {"sync": manager.sync, "save": manager.save, "restore": lambda: root.restore("ckpt-1")}[next_call]()
        assert sorted(os.listdir()) == ["checkpoint", "ckpt-1.data-00000-of-00001", "ckpt-1.index"]
        manager.save()
    assert prefixes() == ["ckpt-3"]


def test_callbacks_run_once_the_files_exist():
    seen, root = [], tf.train.Checkpoint(v=tf.Variable(1.0))
    callbacks = [seen.append, lambda: seen.append(prefixes())]
    root.write("c", initialized_session(), tf.train.CheckpointOptions(None, True, callbacks))
    root.sync()
    assert seen == ["c", ["c"]]


def python(script, **options):
    return subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=120, **options
    )


def test_the_callbacks_of_two_saves_can_read_checkpoints(gate):
    seen, roots = [], [tf.train.Checkpoint(v=tf.Variable(1.0)) for _ in range(2)]
    options = tf.train.CheckpointOptions(None, True, [lambda prefix: seen.append(tf.train.checkpoint_exists(prefix))])
    session = initialized_session()
    for root, prefix in zip(roots, "ab"):
        root.write(prefix, session, options)
    gate.set()
    for root in roots:
        root.sync()
    assert seen == [True, True]


def test_the_interpreter_waits_for_a_save_and_reports_a_failure():
    done = python("""
        import os, time
        import minigraph as tf
        fsync = os.fsync
        os.fsync = lambda descriptor: (time.sleep(0.03), fsync(descriptor))
        v, session = tf.Variable(4.0), tf.Session()
        session.run(v.initializer)
        open("file", "w").close()
        for prefix in ("c", "file/c"):
            tf.train.Checkpoint(v=v).save(prefix, session, tf.train.CheckpointOptions(enable_async=True))
    """)
    assert "An asynchronous save failed" in done.stderr
    assert tf.train.load_variable(".", "v/.ATTRIBUTES/VARIABLE_VALUE") == 4


KINDS = ["saver", "same prefix", "sharded", "manager", "asynchronous"]
MODEL = """
import numpy as np
import minigraph as tf

variables = {name: tf.Variable(np.zeros(size), name=name) for name, size in [("a", 20_000), ("b", 1), ("c", 300)]}
root, session = tf.train.Checkpoint(**variables), tf.Session()
savers = {sharded: tf.train.Saver(max_to_keep=1, sharded=sharded) for sharded in (False, True)}

def saving(kind, folder):
    saver, manager = savers[kind == "sharded"], tf.train.CheckpointManager(root, folder, 1)
    saver.set_last_checkpoints([])

    def save(step):
        for variable in variables.values():
            variable.load(np.full(variable.shape, step), session)
        if kind in ("manager", "asynchronous"):
            with session.as_default():
                manager.save(step, options=tf.train.CheckpointOptions(enable_async=kind == "asynchronous"))
            manager.sync()
        else:
            saver.save(session, f"{folder}/m", None if kind == "same prefix" else step)

    return save
"""
CHANGES = ("fsync", "replace", "link", "remove", "rmdir")


def restored_step(model, folder):
    """The one step that all the variables of the folder's latest checkpoint are from."""
    model["root"].read(tf.train.latest_checkpoint(folder)).expect_partial().run_restore_ops(model["session"])
    (step,) = np.unique(np.concatenate(model["session"].run(list(model["variables"].values()))))
    return step


@pytest.fixture
def model():
    exec(MODEL, namespace := {})
    return namespace


@pytest.mark.skipif(not hasattr(os, "fork"), reason="The saving processes are forks.")
def test_a_process_killed_before_any_change_to_the_disk_leaves_one_whole_step(model):
    # One interpreter forks a child for each moment, since starting one for each would take minutes.
    driver = f"""
        import itertools, os, signal
        saving("manager", "warm")(0), saving("saver", "warm")(0), saving("sharded", "warm")(0)
        for kind in {KINDS}:
            for moment in itertools.count():
                save, changes = saving(kind, f"{{kind}}/{{moment}}"), itertools.count()
                save(1)
                if not (child := os.fork()):
                    def deadly(change):
                        def call(*arguments):
                            if next(changes) == moment:
                                os.kill(os.getpid(), {int(signal.SIGKILL)})
                            return change(*arguments)
                        return call
                    for name in {CHANGES}:
                        setattr(os, name, deadly(getattr(os, name)))
                    save(2)
                    os._exit(0)
                if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
                    break
    """
    done = python(MODEL + textwrap.dedent(driver))
    assert (done.returncode, done.stderr) == (0, "")
    for kind in KINDS:
        steps = [restored_step(model, f"{kind}/{moment}") for moment in range(len(os.listdir(kind)))]
        assert len(steps) > 10 and steps == sorted(steps) and (steps[0], steps[-1]) == (1, 2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_failure_of_any_change_to_the_disk_leaves_one_whole_step(model, monkeypatch, kind):
    failures = 0
    for moment in itertools.count():
        save, changes = model["saving"](kind, str(moment)), itertools.count()
        save(1)

        def failing(change, changes=changes, moment=moment):
            def call(*arguments, **options):
                if next(changes) == moment:
                    raise OSError(errno.ENOSPC, "No space left on device")
                return change(*arguments, **options)

            return call

        with monkeypatch.context() as patch:
            for name in ("fsync", "replace"):
                patch.setattr(os, name, failing(getattr(os, name)))
            try:
                save(2)
                allowed = {2}
            except tf.errors.ResourceExhaustedError:
                allowed, failures = {1, 2}, failures + 1
        assert restored_step(model, str(moment)) in allowed
        assert not [name for name in os.listdir(str(moment)) if ".tmp" in name or "_temp" in name]
        if next(changes) <= moment:
            break
    assert failures >= 6


@pytest.mark.skipif(sys.platform == "win32", reason="It needs resource limits.")
def test_a_write_that_the_system_cuts_short(model):
    limited = """
        import resource
        save = saving("saver", "run")
        save(1)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        save(2)
    """
    assert "ResourceExhaustedError" in python(MODEL + textwrap.dedent(limited)).stderr
    assert (restored_step(model, "run"), len(os.listdir("run"))) == (1, 4)


def test_what_a_killed_save_left_goes_with_its_checkpoint(model, tmp_path):
    save = model["saving"]("saver", ".")
    for name in ("m-1.tmp0123456789abcdef", "m-1.tmp.notes"):
        (tmp_path / name).touch()
    save(1)
    save(2)
    assert [name for name in os.listdir() if name.startswith("m-1")] == ["m-1.tmp.notes"]
