"""Shows what a run with `RunOptions.FULL_TRACE` measured."""

from __future__ import annotations

import json
from typing import Any

__all__ = ["Timeline"]


class Timeline:
    """`step_stats` comes from the `RunMetadata` of a traced run. `graph` is a hint that changes nothing."""

    def __init__(self, step_stats: Any, graph: Any = None) -> None:
        self._devices = step_stats.dev_stats

    def table(self, limit: int | None = None) -> str:
        """The kernels, slowest first, each under the name of the first op that it computes."""
        entries = [entry for device in self._devices for entry in device.node_stats]
        entries.sort(key=lambda entry: -entry.all_end_rel_nanos)
        total = sum(entry.all_end_rel_nanos for entry in entries)
        width = max((len(entry.node_name) for entry in entries[:limit]), default=0)
        rows = [
            f"{entry.all_end_rel_nanos / 1000:10.1f} {entry.all_end_rel_nanos / max(total, 1):6.1%}  "
            f"{entry.node_name:{width}}  {entry.timeline_label.partition(' = ')[2]}"
            for entry in entries[:limit]
        ]
        heading = f"{'us':>10} {'share':>6}  {'op':{width}}  kernel"
        return "\n".join([heading, *rows, f"{total / 1000:10.1f} in {len(entries)} kernels"])

    def generate_chrome_trace_format(self, show_dataflow: bool = True, show_memory: bool = False) -> str:
        """JSON for Perfetto or chrome://tracing. Both arguments are hints: kernels share one arena, and run in turn."""
        events: list[dict[str, Any]] = []
        for process, device in enumerate(self._devices):
            events.append({"ph": "M", "name": "process_name", "pid": process, "args": {"name": device.device}})
            began = min((entry.all_start_nanos for entry in device.node_stats), default=0)
            # The totals of a loop's kernels overlap, so each takes the first row that is free.
            row_ends: list[int] = []
            for entry in sorted(device.node_stats, key=lambda entry: entry.all_start_nanos):
                row = next((i for i, end in enumerate(row_ends) if end <= entry.all_start_nanos), len(row_ends))
                row_ends[row : row + 1] = [entry.all_start_nanos + entry.all_end_rel_nanos]
                ops, _, kernel = entry.timeline_label.partition(" = ")
                times = {"ts": (entry.all_start_nanos - began) / 1000, "dur": entry.all_end_rel_nanos / 1000}
                details = {"kernel": kernel, "ops": ops.split()}
                events.append(
                    {"ph": "X", "name": entry.node_name, "pid": process, "tid": row, **times, "args": details}
                )
        return json.dumps({"traceEvents": events})
