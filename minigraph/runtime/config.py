"""What a session takes from its `ConfigProto`, and the process's logical devices."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from minigraph.framework import errors
from minigraph.framework.devices import LOCAL_TASK


@dataclass
class LogicalCpus:
    """How many CPU devices a session has when its config does not say."""

    count: int | None = None
    is_fixed: bool = False
    """Set by the first session, since earlier sessions could not follow a change."""


logical_cpus = LogicalCpus()


@dataclass
class ProcessSettings:
    """What `tf.config` and `tf.debugging` set, for sessions that have no config."""

    threads: int = 0
    allow_soft_placement: bool = False
    log_device_placement: bool = False


process_settings = ProcessSettings()


@dataclass(frozen=True)
class SessionSettings:
    threads: int
    """0 for as many as the process has CPUs."""
    devices: tuple[str, ...]
    allow_soft_placement: bool
    log_device_placement: bool
    timeout_secs: float | None = None
    """How long an op may wait."""


def _expect_message(value: Any, name: str, argument: str) -> None:
    if getattr(getattr(value, "DESCRIPTOR", None), "name", None) != name:
        raise TypeError(f"{argument} must be a tf.{name}, but got {type(value)}")


def read_config(config: Any) -> SessionSettings:
    logical_cpus.is_fixed = True
    cpus = logical_cpus.count or 1
    if config is None:
        own = process_settings
        return SessionSettings(own.threads, _cpu_names(cpus), own.allow_soft_placement, own.log_device_placement)
    _expect_message(config, "ConfigProto", "config")
    cpus = config.device_count.get("CPU", cpus)
    if cpus < 1:
        raise errors.InvalidArgumentError(None, None, "A session needs a CPU, but device_count allows none.")
    threads = max(config.intra_op_parallelism_threads, 0)
    timeout = config.operation_timeout_in_ms / 1000 if config.operation_timeout_in_ms > 0 else None
    return SessionSettings(threads, _cpu_names(cpus), config.allow_soft_placement, config.log_device_placement, timeout)


def _cpu_names(count: int) -> tuple[str, ...]:
    return tuple(f"{LOCAL_TASK}/device:CPU:{index}" for index in range(count))


def wants_trace(options: Any, run_metadata: Any) -> bool:
    """Checks the last two arguments of `Session.run`."""
    if run_metadata is not None:
        _expect_message(run_metadata, "RunMetadata", "run_metadata")
    if options is not None:
        _expect_message(options, "RunOptions", "options")
        if options.output_partition_graphs:
            raise errors.UnimplementedError(
                None, None, "minigraph does not support RunOptions.output_partition_graphs."
            )
    return options is not None and run_metadata is not None and bool(options.trace_level)
