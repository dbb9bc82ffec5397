"""`slim.learning`: a training op, and a loop that runs it with checkpoints and summaries."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping, Sequence
from typing import Any

from minigraph.api import logging
from minigraph.api import train as training
from minigraph.api.contrib.layers.optimizing import Gradients, multiply_gradients
from minigraph.api.contrib.training import steps
from minigraph.api.contrib.training.steps import DEFAULT, add_gradients_summaries, clip_gradient_norms, is_default
from minigraph.framework import errors, get_default_graph, name_scope
from minigraph.ops import maths

__all__ = [
    "add_gradients_summaries",
    "clip_gradient_norms",
    "create_train_op",
    "multiply_gradients",
    "train",
    "train_step",
]


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = DEFAULT,
    update_ops: Sequence[Any] | None = None,
    variables_to_train: Sequence[Any] | None = None,
    clip_gradient_norm: float = 0,
    summarize_gradients: bool = False,
    gate_gradients: int = 1,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    gradient_multipliers: Mapping[Any, Any] | None = None,
    check_numerics: bool = True,
) -> Any:
    """The loss, as a tensor that runs the update ops and trains when it is fetched."""

    def transform(gradients: Gradients) -> Gradients:
        if gradient_multipliers:
            gradients = multiply_gradients(gradients, gradient_multipliers)
        return clip_gradient_norms(gradients, clip_gradient_norm) if clip_gradient_norm > 0 else gradients

    given = total_loss, optimizer, global_step, update_ops, variables_to_train
    options = summarize_gradients, gate_gradients, aggregation_method, colocate_gradients_with_ops, check_numerics
    return steps.create_train_op(*given, transform, *options)


def train_step(sess: Any, train_op: Any, global_step: Any, train_step_kwargs: Mapping[str, Any]) -> tuple[Any, bool]:
    """One step. Gives the loss, and the value of the tensor "should_stop". Logs if the tensor "should_log" holds."""
    started = time.perf_counter()
    loss, step = sess.run([train_op, global_step])
    elapsed = time.perf_counter() - started
    flags = sess.run({key: train_step_kwargs[key] for key in ("should_log", "should_stop") if key in train_step_kwargs})
    if flags.get("should_log"):
        logging.info("global step %d: loss = %.4f (%.3f sec/step)", step, loss, elapsed)
    return loss, bool(flags.get("should_stop"))


def train(
    train_op: Any,
    logdir: str | None,
    train_step_fn: Any = train_step,
    train_step_kwargs: Any = DEFAULT,
    log_every_n_steps: int = 1,
    graph: Any = None,
    master: str = "",
    is_chief: bool = True,
    global_step: Any = None,
    number_of_steps: int | None = None,
    init_op: Any = DEFAULT,
    init_feed_dict: Any = None,
    local_init_op: Any = DEFAULT,
    init_fn: Any = None,
    ready_op: Any = DEFAULT,
    summary_op: Any = DEFAULT,
    save_summaries_secs: float = 600,
    summary_writer: Any = DEFAULT,
    startup_delay_steps: int = 0,
    saver: Any = None,
    save_interval_secs: float = 600,
    sync_optimizer: Any = None,
    session_config: Any = None,
    session_wrapper: Any = None,
    trace_every_n_steps: int | None = None,
    ignore_live_threads: bool = False,
) -> Any:
    """Trains under a `Supervisor` until the global step is `number_of_steps` or the input ends. Gives the last loss."""
    if train_op is None or (number_of_steps is not None and number_of_steps <= 0):
        raise ValueError("train needs a train_op, and a number_of_steps that is positive or None.")
    if logdir is None and not (saver is None and is_default(summary_op)):
        raise ValueError("A saver or a summary_op needs a logdir.")
    if sync_optimizer is not None or startup_delay_steps or trace_every_n_steps is not None:
        raise NotImplementedError("sync_optimizer, startup_delay_steps and trace_every_n_steps are not supported.")
    graph = graph or get_default_graph()
    with graph.as_default():
        global_step = training.get_or_create_global_step() if global_step is None else global_step
        if is_default(train_step_kwargs):
            with name_scope("train_step"):
                train_step_kwargs = {"should_stop": global_step >= number_of_steps} if number_of_steps else {}
                if log_every_n_steps > 0:
                    train_step_kwargs["should_log"] = maths.equal(global_step % log_every_n_steps, 0)
        ops = {"init_op": init_op, "local_init_op": local_init_op, "ready_op": ready_op, "summary_op": summary_op}
        given = {key: x for key, x in {**ops, "summary_writer": summary_writer}.items() if not is_default(x)}
        supervisor = training.Supervisor(
            graph,
            is_chief=is_chief,
            logdir=logdir,
            init_feed_dict=init_feed_dict,
            global_step=global_step,
            saver=saver or training.Saver(),
            save_summaries_secs=save_summaries_secs,
            save_model_secs=save_interval_secs,
            init_fn=init_fn,
            **given,
        )
    loss, should_stop = None, False
    with supervisor.managed_session(master, session_config, start_standard_services=False) as session:
        if is_chief and logdir:
            supervisor.start_standard_services(session)
        threads = supervisor.start_queue_runners(session)
        wrapped = session if session_wrapper is None else session_wrapper(session)
        with contextlib.suppress(errors.OutOfRangeError):
            while not should_stop and not supervisor.should_stop():
                loss, should_stop = train_step_fn(wrapped, train_op, global_step, train_step_kwargs)
        supervisor.request_stop()
        if is_chief and logdir:
            supervisor.saver.save(session, supervisor.save_path, global_step)
        supervisor.stop(threads, close_summary_writer=False, ignore_live_threads=ignore_live_threads)
    return loss
