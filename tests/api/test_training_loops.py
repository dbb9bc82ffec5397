import json
import logging
import subprocess
import sys
import threading

import numpy as np
import pytest

import minigraph as tf


@pytest.fixture(autouse=True)
def close_writers():
    yield
    tf.summary.FileWriterCache.clear()


def counter(use_resource=False):
    with tf.variable_scope("", use_resource=use_resource):
        return tf.assign_add(tf.train.get_or_create_global_step(), 1)


def run_out(session, op):
    with session:
        results = []
        while not session.should_stop():
            results.append(session.run(op))
    return results


def events_in(directory):
    return [event for path in sorted(directory.glob("events.*")) for event in tf.train.summary_iterator(path)]


class Recorder(tf.train.SessionRunHook):
    def __init__(self, request=None):
        self.request, self.calls = request, []

    def begin(self):
        self.calls.append("begin")

    def after_create_session(self, session, coord):
        self.calls.append("created")

    def before_run(self, run_context):
        return self.request

    def after_run(self, run_context, run_values):
        self.calls.append(run_values.results)

    def end(self, session):
        self.calls.append("end")


@pytest.mark.parametrize("use_resource", [False, True])
def test_the_standard_hooks_write_at_the_steps_that_tensorflow_does(tmp_path, use_resource):
    step = counter(use_resource)
    tf.summary.scalar("x", 1.0)

    def train(**stop):
        periods = {"save_checkpoint_steps": 3, "save_summaries_steps": 2, "log_step_count_steps": 2}
        hooks = [tf.train.StopAtStepHook(**stop)]
        return run_out(tf.train.MonitoredTrainingSession(checkpoint_dir=tmp_path, hooks=hooks, **periods), step)

    assert train(last_step=7) == [1, 2, 3, 4, 5, 6, 7]
    events = events_in(tmp_path)
    assert [e.step for e in events for value in e.summary.value if value.tag == "x"] == [1, 3, 5, 7]
    assert [e.step for e in events for value in e.summary.value if value.tag == "global_step/sec"] == [3, 5, 7]
    assert [e.step for e in events if e.session_log.status == tf.SessionLog.START] == [1]
    assert sorted(path.stem for path in tmp_path.glob("*.meta")) == [f"model.ckpt-{n}" for n in (0, 3, 6, 7)]
    assert "ScalarSummary" in (tmp_path / "graph.pbtxt").read_text()
    assert train(num_steps=2) == [8, 9]


def test_between_their_turns_hooks_leave_a_step_one_flat_run(tmp_path, monkeypatch):
    step = counter()
    tf.summary.scalar("x", 1.0)
    hooks = [tf.train.StopAtStepHook(last_step=100)]
    with tf.train.MonitoredTrainingSession(checkpoint_dir=tmp_path, hooks=hooks) as session:
        session.run(step)
        fetched, run = [], tf.Session.run
        monkeypatch.setattr(tf.Session, "run", lambda *args: fetched.append(args[1]) or run(*args))
        assert [session.run([step]) for _ in range(20)] == [[n] for n in range(2, 22)]
        assert len(fetched) == 20
        assert all(isinstance(fetch, tf.Tensor) for fetches in fetched for fetch in fetches)


def test_hooks_add_fetches_and_feeds():
    x, y = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [])
    hooks = [Recorder(tf.train.SessionRunArgs({"x": [x]})), Recorder(), tf.train.FeedFnHook(lambda: {y: 5})]
    final = tf.train.FinalOpsHook(x, {x: 9})
    with tf.train.MonitoredSession(hooks=[*hooks, final]) as session:
        assert session.graph.finalized
        assert session.run([x, {"y": y}], {x: 1}) == [1, {"y": 5}]
        assert session.run((y,), {x: 2}) == (5,)
        with pytest.raises(RuntimeError, match="Same tensor is fed"):
            session.run(y, {y: 1})
    assert hooks[0].calls == ["begin", "created", {"x": [1]}, {"x": [2]}, "end"]
    assert hooks[1].calls == ["begin", "created", None, None, "end"]
    assert (final.final_ops_values, session.should_stop(), tf.get_default_graph().finalized) == (9, True, False)


def test_only_the_end_of_the_input_is_swallowed():
    tf.Variable(0)
    hook = Recorder()
    with tf.train.SingularMonitoredSession([hook]):
        raise tf.errors.OutOfRangeError(None, None, "done")
    with pytest.raises(KeyError), tf.train.SingularMonitoredSession([hook]) as session:
        raw = session.raw_session()
        raise KeyError
    assert hook.calls == ["begin", "created", "end", "begin", "created"]
    with pytest.raises(RuntimeError, match="closed"):
        raw.run(tf.global_variables())


def test_an_aborted_step_resumes_from_the_last_checkpoint(tmp_path):
    class AbortOnce(Recorder):
        def after_run(self, run_context, run_values):
            if run_values.results == 3 and self.calls.count("created") == 1:
                raise tf.errors.AbortedError(None, None, "preempted")

    step = counter()
    hooks = [AbortOnce(tf.train.SessionRunArgs(step)), tf.train.StopAtStepHook(last_step=4)]
    session = tf.train.MonitoredTrainingSession(checkpoint_dir=tmp_path, save_checkpoint_steps=100, hooks=hooks)
    assert run_out(session, step) == [1, 2, 1, 2, 3, 4]


def test_step_functions():
    step, hook = counter(), Recorder()

    def twice(step_context):
        step_context.session.run(step)
        if (value := step_context.run_with_hooks(step)) > 4:
            step_context.request_stop()
        return value

    results = []
    with tf.train.MonitoredSession(hooks=[hook]) as session:
        with pytest.raises(ValueError, match="step_context"):
            session.run_step_fn(lambda context: None)
        while True:
            results.append(session.run_step_fn(twice))
    assert (results, hook.calls) == ([2, 4], ["begin", "created", None, None, None, "end"])


def test_logging_and_nan_hooks(caplog):
    loss = tf.placeholder(tf.float32, [], "loss")
    hooks = [tf.train.LoggingTensorHook({"L": "loss"}, every_n_iter=2), tf.train.NanTensorHook(loss, False)]
    with caplog.at_level(logging.INFO, "tensorflow"), tf.train.MonitoredSession(hooks=hooks) as session:
        for value in 0.1, 2, 3, np.nan:
            session.run(loss, {loss: value})
        assert session.should_stop()
    assert [message.split(" (")[0] for message in caplog.messages] == [
        "L = 0.1",
        "L = 3.0",
        "Model diverged with loss = NaN.",
    ]
    with pytest.raises(tf.train.NanLossDuringTrainingError):
        tf.train.MonitoredSession(hooks=[tf.train.NanTensorHook(loss)]).run(loss, {loss: np.nan})


def test_a_listener_can_stop_the_loop_and_the_profiler_traces(tmp_path):
    class StopLate(tf.train.CheckpointSaverListener):
        def after_save(self, session, global_step_value):
            return global_step_value > 2

    step, scaffold = counter(), tf.train.Scaffold()
    saving = tf.train.CheckpointSaverHook(tmp_path, save_steps=2, scaffold=scaffold, listeners=[StopLate()])
    hooks = [saving, tf.train.ProfilerHook(2, output_dir=tmp_path), tf.train.GlobalStepWaiterHook(0)]
    assert run_out(tf.train.SingularMonitoredSession(hooks, scaffold), step) == [1, 2, 3, 4]
    assert sorted(path.name for path in tmp_path.glob("*.json")) == ["timeline-2.json", "timeline-4.json"]
    assert json.loads((tmp_path / "timeline-2.json").read_text())["traceEvents"]


def test_scaffold_and_session_manager():
    given = tf.placeholder(tf.float32, [])
    v, w = tf.Variable(given, name="v"), tf.Variable(2.0, name="w")
    local = tf.Variable(w, collections=[tf.GraphKeys.LOCAL_VARIABLES])
    base = tf.train.Scaffold(init_feed_dict={given: 1}, init_fn=lambda scaffold, session: w.load(7, session))
    with tf.train.SingularMonitoredSession(scaffold=tf.train.Scaffold(copy_from_scaffold=base)) as session:
        assert session.run([v, w, local]) == [1, 7, 7]
    manager = tf.train.SessionManager(ready_op=tf.report_uninitialized_variables([v, w]))
    with pytest.raises(RuntimeError, match=r"Variables not initialized: v$"):
        manager.prepare_session("", w.initializer)
    assert manager.recover_session("")[1] is False
    with pytest.raises(tf.errors.DeadlineExceededError, match="chief"):
        tf.train.MonitoredTrainingSession(is_chief=False)


def test_the_coordinator_raises_the_first_error_and_names_stragglers():
    coord = tf.train.Coordinator()
    tf.train.LooperThread.loop(coord, None, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        coord.join()
    with pytest.raises(KeyError):
        coord.request_stop(KeyError())
    coord.clear_stop()
    with coord.stop_on_exception():
        raise tf.errors.OutOfRangeError(None, None, "a clean stop")
    release = threading.Event()
    straggler = threading.Thread(target=release.wait, name="slow")
    straggler.start()
    with pytest.raises(RuntimeError, match="still running: slow"):
        coord.join([straggler], stop_grace_period_secs=0.01)
    release.set()


def test_the_supervisor_saves_in_the_background_and_resumes(tmp_path):
    step = counter()
    tf.summary.scalar("x", 1.0)
    supervisor = tf.train.Supervisor(logdir=tmp_path, save_model_secs=0.02)
    with supervisor.managed_session() as session:
        assert [session.run(step), session.run(step)] == [1, 2]
        while not (tf.train.latest_checkpoint(tmp_path) or "").endswith("-2"):
            assert not supervisor.coord.wait_for_stop(0.01)
    events = events_in(tmp_path)
    assert {value.tag for event in events for value in event.summary.value} == {"x", "global_step/sec"}
    assert events[-1].session_log.status == tf.SessionLog.STOP
    with pytest.raises(KeyError, match="3"):
        tf.train.basic_train_loop(tf.train.Supervisor(logdir=tmp_path), lambda session: {}[int(session.run(step))])


TRAINING = """
import sys
import minigraph as tf

w = tf.Variable([1.0, -2.0])
step = tf.train.get_or_create_global_step()
train = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(tf.sin(w) * tf.cast(step, tf.float32)), step)
final = tf.train.FinalOpsHook(w)
hooks = [tf.train.StopAtStepHook(last_step=12), final]
with tf.train.MonitoredTrainingSession(checkpoint_dir=sys.argv[1], save_checkpoint_steps=5, hooks=hooks) as session:
    while not session.should_stop():
        print(session.run([train, step])[1], flush=True)
        sys.stdin.readline()
print(final.final_ops_values.tolist())
"""


def test_a_killed_run_resumes_by_itself_to_the_same_weights(tmp_path):
    def start(name):
        command = [sys.executable, "-c", TRAINING, tmp_path / name]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with start("killed") as doomed:
        doomed.stdin.write("\n" * 6)
        doomed.stdin.flush()
        steps = [doomed.stdout.readline().strip() for _ in range(7)]
        doomed.kill()
    resumed, whole = (run.communicate(timeout=120)[0].splitlines() for run in [start("killed"), start("whole")])
    assert steps == whole[:7]
    assert resumed == whole[5:]
