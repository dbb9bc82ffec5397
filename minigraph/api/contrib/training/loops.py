"""Loops that train, and that evaluate checkpoints, in monitored sessions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.api import logging, summary
from minigraph.api import train as training
from minigraph.api.train.loading import wait_for_other
from minigraph.api.train.run_hooks import SessionRunHook
from minigraph.framework import GraphKeys, control_dependencies, dtypes, get_collection, nest
from minigraph.ops import basic, random, state


def train(
    train_op: Any,
    logdir: str | None,
    master: str = "",
    is_chief: bool = True,
    scaffold: Any = None,
    hooks: Any = None,
    chief_only_hooks: Any = None,
    save_checkpoint_secs: float | None = 600,
    save_summaries_steps: int | None = 100,
    config: Any = None,
    max_wait_secs: float = 7200,
    run_metadata: Any = None,
) -> Any:
    """Runs `train_op` until a hook or the input stops it. Gives its last value."""
    if logdir is None and is_chief and (save_summaries_steps or save_checkpoint_secs):
        raise ValueError("logdir cannot be None unless save_summaries_steps and save_checkpoint_secs are.")
    given, loss = (master, is_chief, logdir, scaffold, hooks, chief_only_hooks), None
    with training.MonitoredTrainingSession(
        *given, save_checkpoint_secs, save_summaries_steps, config=config, max_wait_secs=max_wait_secs
    ) as session:
        while not session.should_stop():
            loss = session.run(train_op, run_metadata=run_metadata)
    return loss


def get_or_create_eval_step() -> Any:
    """The local variable that counts the runs of one evaluation."""
    if len(found := get_collection(GraphKeys.EVAL_STEP)) > 1:
        raise ValueError(f"The collection EVAL_STEP holds {len(found)} tensors, but may hold only one.")
    if found:
        return found[0]
    keys = [GraphKeys.LOCAL_VARIABLES, GraphKeys.EVAL_STEP]
    return state.get_variable("eval_step", [], dtypes.int64, random.zeros_initializer(), None, False, keys)


class StopAfterNEvalsHook(SessionRunHook):
    """Ends an evaluation after `num_evals` runs, or with None only when its input ends."""

    def __init__(self, num_evals: int | None, log_progress: bool = True) -> None:
        self._num_evals, self._log_progress = num_evals, log_progress
        self._evals_completed: Any = None

    def _set_evals_completed_tensor(self, count: Any) -> None:
        # Loops of other libraries call this too, by TensorFlow's name.
        self._evals_completed = count

    def before_run(self, run_context: Any) -> Any:
        return training.SessionRunArgs(self._evals_completed)

    def after_run(self, run_context: Any, run_values: Any) -> None:
        count, wanted = run_values.results, self._num_evals
        if self._log_progress and count % max((wanted or 0) // 10, 1) == 0:
            logging.info("Evaluation [%d%s]", count, "" if wanted is None else f"/{wanted}")
        if wanted is not None and count >= wanted:
            run_context.request_stop()


class SummaryAtEndHook(SessionRunHook):
    """Writes `summary_op`, by default all summaries, when the session ends."""

    def __init__(
        self, log_dir: Any = None, summary_writer: Any = None, summary_op: Any = None, feed_dict: Any = None
    ) -> None:
        if log_dir is None and summary_writer is None:
            raise ValueError("One of log_dir or summary_writer should be used.")
        self._log_dir, self._writer, self._given_op, self._feed_dict = log_dir, summary_writer, summary_op, feed_dict

    def begin(self) -> None:
        self._summary_op = summary.merge_all() if self._given_op is None else self._given_op
        self._global_step = training.get_or_create_global_step()

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._writer = self._writer or summary.FileWriterCache.get(self._log_dir)

    def end(self, session: Any) -> None:
        if self._summary_op is not None:
            self._writer.add_summary(*session.run([self._summary_op, self._global_step], self._feed_dict))


def _counted(eval_ops: Any, hooks: Sequence[Any]) -> Any:
    step = get_or_create_eval_step()
    if eval_ops is None:
        return None
    with control_dependencies(nest.flatten(eval_ops)):
        count = basic.identity(state.assign_add(step, 1))
    for hook in hooks:
        if isinstance(hook, StopAfterNEvalsHook):
            hook._set_evals_completed_tensor(count)
    return count


def _evaluate(creator: Any, step: Any, feed_dict: Any, hooks: Sequence[Any]) -> None:
    with training.MonitoredSession(creator, hooks) as session:
        while step is not None and not session.should_stop():
            session.run(step, feed_dict)


def evaluate_once(
    checkpoint_path: str,
    master: str = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    hooks: Any = None,
    config: Any = None,
) -> Any:
    """Restores a checkpoint, and runs `eval_ops` until a hook or the input stops them. Gives the `final_ops`."""
    final = training.FinalOpsHook(final_ops, final_ops_feed_dict)
    hooks = [*(hooks or []), final]
    creator = training.ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=checkpoint_path)
    _evaluate(creator, _counted(eval_ops, hooks), feed_dict, hooks)
    return final.final_ops_values


def evaluate_repeatedly(
    checkpoint_dir: str,
    master: str = "",
    scaffold: Any = None,
    eval_ops: Any = None,
    feed_dict: Any = None,
    final_ops: Any = None,
    final_ops_feed_dict: Any = None,
    eval_interval_secs: float = 60,
    hooks: Any = None,
    config: Any = None,
    max_number_of_evaluations: int | None = None,
    timeout: float | None = None,
    timeout_fn: Any = None,
) -> Any:
    """`evaluate_once` for each path that `checkpoints_iterator` yields. Gives the last result."""
    final = training.FinalOpsHook(final_ops, final_ops_feed_dict)
    hooks, scaffold = [*(hooks or []), final], scaffold or training.Scaffold()
    step = _counted(eval_ops, hooks)
    paths = training.checkpoints_iterator(checkpoint_dir, eval_interval_secs, timeout, timeout_fn)
    for count, path in enumerate(paths, 1):
        creator = training.ChiefSessionCreator(scaffold, master, config, checkpoint_filename_with_path=path)
        _evaluate(creator, step, feed_dict, hooks)
        if max_number_of_evaluations is not None and count >= max_number_of_evaluations:
            break
    return final.final_ops_values


def wait_for_new_checkpoint(
    checkpoint_dir: str, last_checkpoint: str | None = None, seconds_to_sleep: float = 1, timeout: float | None = None
) -> str | None:
    """The directory's latest checkpoint once it is another, or None after `timeout`."""
    return wait_for_other(checkpoint_dir, last_checkpoint, timeout, seconds_to_sleep)
