"""`slim.evaluation`: measuring checkpoints."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.api.contrib.training import loops, wait_for_new_checkpoint
from minigraph.api.contrib.training.steps import DEFAULT, is_default
from minigraph.api.train import checkpoints_iterator

__all__ = ["checkpoints_iterator", "evaluate_once", "evaluation_loop", "wait_for_new_checkpoint"]


def _hooks(num_evals: Any, logdir: Any, summary_op: Any, feed_dict: Any, others: Any) -> list[Any]:
    hooks: list[Any] = [loops.StopAfterNEvalsHook(num_evals)]
    summary_op = tf.summary.merge_all() if is_default(summary_op) else summary_op
    if summary_op is not None:
        hooks.append(loops.SummaryAtEndHook(logdir, None, summary_op, feed_dict))
    return [*hooks, *(others or ())]


def _scaffold(initial_op: Any, feed_dict: Any, variables: Any, init_fn: Any = None) -> Any:
    saver = None if variables is None else tf.train.Saver(variables)
    return tf.train.Scaffold(initial_op, feed_dict, init_fn, saver=saver)


def evaluate_once(
    master: str,
    checkpoint_path: str,
    logdir: str | None,
    num_evals: Any = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    session_config: Any = None,
    hooks: Any = None,
) -> Any:
    """Restores a checkpoint, runs `eval_op` `num_evals` times and writes the summaries. Gives `final_op`'s value."""
    hooks = _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks)
    scaffold = _scaffold(initial_op, initial_op_feed_dict, variables_to_restore)
    steps = eval_op, eval_op_feed_dict, final_op, final_op_feed_dict
    return loops.evaluate_once(checkpoint_path, master, scaffold, *steps, hooks, session_config)


def evaluation_loop(
    master: str,
    checkpoint_dir: str,
    logdir: str | None,
    num_evals: Any = 1,
    initial_op: Any = None,
    initial_op_feed_dict: Any = None,
    init_fn: Any = None,
    eval_op: Any = None,
    eval_op_feed_dict: Any = None,
    final_op: Any = None,
    final_op_feed_dict: Any = None,
    summary_op: Any = DEFAULT,
    summary_op_feed_dict: Any = None,
    variables_to_restore: Any = None,
    eval_interval_secs: float = 60,
    max_number_of_evaluations: int | None = None,
    session_config: Any = None,
    timeout: float | None = None,
    timeout_fn: Any = None,
    hooks: Any = None,
) -> Any:
    """`evaluate_once` for each new checkpoint in a directory. Gives the last result."""
    hooks = _hooks(num_evals, logdir, summary_op, summary_op_feed_dict, hooks)
    scaffold = _scaffold(initial_op, initial_op_feed_dict, variables_to_restore, init_fn)
    steps = eval_op, eval_op_feed_dict, final_op, final_op_feed_dict
    limits = max_number_of_evaluations, timeout, timeout_fn
    return loops.evaluate_repeatedly(
        checkpoint_dir, master, scaffold, *steps, eval_interval_secs, hooks, session_config, *limits
    )
