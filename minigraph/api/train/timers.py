"""How hooks know the step, and whether it is their turn."""

from __future__ import annotations

import time
from typing import Any

from minigraph.api.train.run_hooks import SessionRunArgs, SessionRunContext, SessionRunHook
from minigraph.api.train.steps import get_global_step
from minigraph.framework import Tensor, add_to_collection, get_collection, name_scope

_READ_KEY = ("__global_step_read",)


class SecondOrStepTimer:
    """Triggers the first time, and then at most once in `every_secs` seconds or in `every_steps` steps."""

    def __init__(self, every_secs: float | None = None, every_steps: int | None = None) -> None:
        if every_secs is None and every_steps is None:
            raise ValueError("Either every_secs or every_steps should be provided.")
        if every_secs is not None and every_steps is not None:
            raise ValueError("Can not provide both every_secs and every_steps.")
        self._every_secs, self._every_steps = every_secs, every_steps
        self.reset()

    def reset(self) -> None:
        """Forgets the last trigger."""
        self._last_step: int | None = None
        self._last_time = 0.0

    def should_trigger_for_step(self, step: int) -> bool:
        """Whether the period is over. It never is in the step that triggered last."""
        last = self._last_step
        if last is None or last == step:
            return last is None
        if self._every_steps is not None:
            return step >= last + self._every_steps
        return time.time() >= self._last_time + (self._every_secs or 0)

    def update_last_triggered_step(self, step: int) -> tuple[float, int] | tuple[None, None]:
        """Starts a new period, and returns the seconds and the steps of the last one, if there was one."""
        last_step, last_time = self._last_step, self._last_time
        self._last_step, self._last_time = step, time.time()
        return (None, None) if last_step is None else (self._last_time - last_time, step - last_step)

    def last_triggered_step(self) -> int | None:
        """None before the first trigger."""
        return self._last_step


class StepWatchingHook(SessionRunHook):
    """Fetches with each step the global step as it was before, which costs almost nothing.

    That tells a hook when its turn may have come, and only then does it spend a run on the true value.
    """

    def begin(self) -> None:
        self._global_step = get_global_step()
        if self._global_step is None:
            raise RuntimeError(f"Global step should be created to use {type(self).__name__}.")
        if not get_collection(_READ_KEY):
            # A fetched variable is read after the step's writes, but an operand before them.
            with name_scope(f"{self._global_step.op.name}/"):
                add_to_collection(_READ_KEY, self._global_step + 0)
        self._step_before: Tensor = get_collection(_READ_KEY)[0]
        self._step_request = SessionRunArgs(self._step_before)

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        return self._step_request

    def _read_step(self, session: Any) -> int:
        return int(session.run(self._global_step))
