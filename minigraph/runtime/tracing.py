"""Turns the clock readings of a traced step into TensorFlow's `StepStats`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

from minigraph.ir.scalars import Array
from minigraph.passes.emit import Probe


def _label(probe: Probe, calls: int, nanoseconds: int, flops: int, byte_count: int) -> str:
    rates = ((flops, "GFLOP/s"), (byte_count, "GB/s"))
    facts = [f"{calls} calls"] * (calls > 1) + [f"{n / max(nanoseconds, 1):.1f} {unit}" for n, unit in rates if n]
    return f"{' '.join(probe.origin)} = {probe.what}" + (f" ({', '.join(facts)})" if facts else "")


def record(run_metadata: Any, device: str, probes: Sequence[Probe], readings: Array) -> None:
    """A kernel in a loop gets one entry, which starts at its first call and lasts as long as all its calls did."""
    run_metadata.ClearField("step_stats")
    entries = run_metadata.step_stats.dev_stats.add(device=device).node_stats
    epoch = time.time_ns() - time.clock_gettime_ns(time.CLOCK_MONOTONIC)
    for probe, (calls, start, nanoseconds, flops, byte_count) in zip(probes, readings.tolist()):
        if calls:
            entries.add(
                node_name=probe.origin[0] if probe.origin else "_step",
                timeline_label=_label(probe, calls, nanoseconds, flops, byte_count),
                all_start_nanos=epoch + start,
                all_start_micros=(epoch + start) // 1000,
                op_end_rel_nanos=nanoseconds,
                all_end_rel_nanos=nanoseconds,
                op_end_rel_micros=nanoseconds // 1000,
                all_end_rel_micros=nanoseconds // 1000,
            )
