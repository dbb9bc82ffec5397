"""The hooks that stop, feed, watch and log a training loop."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from minigraph.api import logging
from minigraph.api.train.run_hooks import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from minigraph.api.train.timers import SecondOrStepTimer, StepWatchingHook
from minigraph.framework import get_default_graph

_POLL_SECS = 0.5


class StopAtStepHook(StepWatchingHook):
    """Stops after `num_steps` more steps, or when the global step reaches `last_step`."""

    def __init__(self, num_steps: int | None = None, last_step: int | None = None) -> None:
        if num_steps is None and last_step is None:
            raise ValueError("One of num_steps or last_step must be specified.")
        if num_steps is not None and last_step is not None:
            raise ValueError("Only one of num_steps or last_step can be specified.")
        self._num_steps: Any = num_steps
        self._last_step: Any = last_step

    def after_create_session(self, session: Any, coord: Any) -> None:
        if self._last_step is None:
            self._last_step = self._read_step(session) + self._num_steps

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if int(run_values.results) + 1 >= self._last_step and self._read_step(run_context.session) >= self._last_step:
            run_context.request_stop()


class GlobalStepWaiterHook(StepWatchingHook):
    """Holds back the first step until another thread has brought the global step to `wait_until_step`."""

    def __init__(self, wait_until_step: int) -> None:
        self._wait_until_step, self._is_waiting = wait_until_step, wait_until_step > 0

    def before_run(self, run_context: SessionRunContext) -> None:
        while self._is_waiting and (step := self._read_step(run_context.session)) < self._wait_until_step:
            logging.log_every_n(
                logging.INFO, "Waiting for global step %d, now at %d.", 100, self._wait_until_step, step
            )
            time.sleep(_POLL_SECS)
        self._is_waiting = False


class LoggingTensorHook(SessionRunHook):
    """Logs tensors, a list or a dictionary by label, at the level `INFO`. `formatter` gets their values by label."""

    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[dict[Any, Any]], str] | None = None,
    ) -> None:
        periods = sum(period is not None for period in (every_n_iter, every_n_secs))
        if periods > 1 or not (periods or at_end):
            raise ValueError("either at_end and/or exactly one of every_n_iter and every_n_secs must be provided.")
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"invalid every_n_iter={every_n_iter}.")
        is_labelled = isinstance(tensors, Mapping)
        self._tensors = dict(sorted(tensors.items())) if is_labelled else {tensor: tensor for tensor in tensors}
        self._timer = SecondOrStepTimer(every_n_secs, every_n_iter) if periods else None
        self._at_end, self._formatter = at_end, formatter

    def begin(self) -> None:
        self._iteration, self._is_due = 0, False
        self._fetches = {
            label: get_default_graph().as_graph_element(_first_output(each)) for label, each in self._tensors.items()
        }
        if self._timer:
            self._timer.reset()

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        self._is_due = self._timer is not None and self._timer.should_trigger_for_step(self._iteration)
        return SessionRunArgs(self._fetches) if self._is_due else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._is_due:
            self._log(run_values.results)
        self._iteration += 1

    def end(self, session: Any) -> None:
        if self._at_end:
            self._log(session.run(self._fetches))

    def _log(self, values: dict[Any, Any]) -> None:
        seconds = self._timer.update_last_triggered_step(self._iteration)[0] if self._timer else None
        with np.printoptions(suppress=True):
            if self._formatter:
                logging.info(self._formatter(values))
            else:
                listed = ", ".join(f"{label} = {value!s}" for label, value in values.items())
                logging.info("%s%s", listed, "" if seconds is None else f" ({seconds:.3f} sec)")


def _first_output(tensor: Any) -> Any:
    """The name of an op stands for its output."""
    if not isinstance(tensor, str) or ":" in tensor:
        return tensor
    outputs = get_default_graph().get_operation_by_name(tensor).outputs
    if len(outputs) != 1:
        raise ValueError(f"Name {tensor} is ambiguous, as this op has {len(outputs)} outputs.")
    return outputs[0]


class NanLossDuringTrainingError(RuntimeError):
    """The loss that a `NanTensorHook` watches is not a number."""

    def __str__(self) -> str:
        return "NaN loss during training."


class NanTensorHook(SessionRunHook):
    """Raises `NanLossDuringTrainingError`, or only stops the loop, when the loss is not a number."""

    def __init__(self, loss_tensor: Any, fail_on_nan_loss: bool = True) -> None:
        self._request, self._fail_on_nan_loss = SessionRunArgs(loss_tensor), fail_on_nan_loss

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return self._request

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        loss = run_values.results
        if loss != loss if isinstance(loss, np.generic) else np.isnan(loss).any():
            logging.log(logging.ERROR if self._fail_on_nan_loss else logging.WARN, "Model diverged with loss = NaN.")
            if self._fail_on_nan_loss:
                raise NanLossDuringTrainingError
            run_context.request_stop()


class FinalOpsHook(SessionRunHook):
    """Runs `final_ops` when the session ends, and keeps their values in `final_ops_values`."""

    def __init__(self, final_ops: Any, final_ops_feed_dict: Any = None) -> None:
        self._final_ops, self._final_ops_feed_dict = final_ops, final_ops_feed_dict
        self.final_ops_values: Any = None

    def end(self, session: Any) -> None:
        if self._final_ops is not None:
            self.final_ops_values = session.run(self._final_ops, self._final_ops_feed_dict)


class FeedFnHook(SessionRunHook):
    """Adds the feeds that `feed_fn()` gives to each step."""

    def __init__(self, feed_fn: Callable[[], Any]) -> None:
        self.feed_fn = feed_fn

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        return SessionRunArgs(None, self.feed_fn())
