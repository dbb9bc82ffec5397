"""`MonitoredTrainingSession`: a monitored session with the usual hooks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from minigraph.api.train.monitored_session import MonitoredSession
from minigraph.api.train.run_hooks import SessionRunHook
from minigraph.api.train.saving_hooks import CheckpointSaverHook, StepCounterHook, SummarySaverHook
from minigraph.api.train.scaffold import Scaffold
from minigraph.api.train.session_creators import ChiefSessionCreator, WorkerSessionCreator
from minigraph.formats.files import Path

_DEFAULT: Any = object()


def _periods(secs: Any, steps: Any, default: tuple[int | None, int | None]) -> tuple[Any, ...]:
    """Seconds and steps, each None if it is off. The default holds only if neither is given."""
    if secs is _DEFAULT and steps is _DEFAULT:
        return default
    return tuple(given if given is not _DEFAULT and given and given > 0 else None for given in (secs, steps))


def MonitoredTrainingSession(
    master: str = "",
    is_chief: bool = True,
    checkpoint_dir: Path | None = None,
    scaffold: Scaffold | None = None,
    hooks: Iterable[SessionRunHook] | None = None,
    chief_only_hooks: Iterable[SessionRunHook] | None = None,
    save_checkpoint_secs: float | None = _DEFAULT,
    save_summaries_steps: int | None = _DEFAULT,
    save_summaries_secs: float | None = _DEFAULT,
    config: Any = None,
    stop_grace_period_secs: float = 120,
    log_step_count_steps: int | None = 100,
    max_wait_secs: float = 7200,
    save_checkpoint_steps: int | None = _DEFAULT,
    summary_dir: Path | None = None,
) -> MonitoredSession:
    """A session that resumes from `checkpoint_dir`, and saves checkpoints and summaries there.

    By default it saves a checkpoint every 600 seconds and the summaries every 100 steps. None turns either off.
    """
    scaffold = scaffold or Scaffold()
    if not is_chief:
        worker = WorkerSessionCreator(scaffold, master, config, max_wait_secs)
        return MonitoredSession(worker, hooks, stop_grace_period_secs)
    standard = list(chief_only_hooks or ())
    if summary_dir := summary_dir or checkpoint_dir:
        if log_step_count_steps and log_step_count_steps > 0:
            standard.append(StepCounterHook(log_step_count_steps, output_dir=summary_dir))
        secs, steps = _periods(save_summaries_secs, save_summaries_steps, (None, 100))
        if secs or steps:
            standard.append(SummarySaverHook(steps, secs, summary_dir, scaffold=scaffold))
    secs, steps = _periods(save_checkpoint_secs, save_checkpoint_steps, (600, None))
    if checkpoint_dir and (secs or steps):
        standard.append(CheckpointSaverHook(checkpoint_dir, secs, steps, scaffold=scaffold))
    chief = ChiefSessionCreator(scaffold, master, config, checkpoint_dir)
    return MonitoredSession(chief, [*standard, *(hooks or ())], stop_grace_period_secs)
