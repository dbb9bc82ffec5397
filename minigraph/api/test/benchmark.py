"""`Benchmark`: times steps, and prints the results."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Mapping
from typing import Any

from minigraph.api.timeline import Timeline
from minigraph.formats import protos
from minigraph.framework import get_default_session


class Benchmark:
    """The base of classes whose `benchmark...` methods report timings."""

    def evaluate(self, tensors: Any) -> Any:
        """The values of a nest of tensors in the default session."""
        if (session := get_default_session()) is None:
            raise ValueError("No default session is registered. Use `with session.as_default()`.")
        return session.run(tensors)

    def _calling_method(self) -> str:
        frame: Any = sys._getframe()
        while frame and not frame.f_code.co_name.startswith("benchmark"):
            frame = frame.f_back
        return frame.f_code.co_name if frame else "benchmark"

    def report_benchmark(
        self,
        iters: int | None = None,
        cpu_time: float | None = None,
        wall_time: float | None = None,
        throughput: float | None = None,
        extras: Mapping[str, Any] | None = None,
        name: str | None = None,
        metrics: Any = None,
    ) -> None:
        """Prints one line with the figures that are given. Times are in seconds."""
        figures = {"iters": iters, "cpu_time": cpu_time, "wall_time": wall_time, "throughput": throughput}
        figures |= {**(extras or {}), **{metric["name"]: metric["value"] for metric in metrics or ()}}
        listed = ", ".join(f"{key}: {value}" for key, value in figures.items() if value is not None)
        print(f"{type(self).__name__}.{name or self._calling_method()}: {listed}")

    def run_op_benchmark(
        self,
        sess: Any,
        op_or_tensor: Any,
        feed_dict: Any = None,
        burn_iters: int = 2,
        min_iters: int = 10,
        store_trace: bool = False,
        store_memory_usage: bool = True,
        name: str | None = None,
        extras: Mapping[str, Any] | None = None,
        mbs: float = 0,
    ) -> dict[str, Any]:
        """Reports and returns the median time of a step that moves `mbs` megabytes. Memory is not measured."""
        seconds, extras = [], dict(extras or {})
        for _ in range(burn_iters + min_iters):
            start = time.perf_counter()
            sess.run(op_or_tensor, feed_dict)
            seconds.append(time.perf_counter() - start)
        if store_trace:
            sess.run(
                op_or_tensor, feed_dict, protos.RunOptions(trace_level="FULL_TRACE"), trace := protos.RunMetadata()
            )
            extras["full_trace_chrome_format"] = Timeline(trace.step_stats).generate_chrome_trace_format()
        median = statistics.median(seconds[burn_iters:])
        found: dict[str, Any] = {
            "iters": min_iters,
            "wall_time": median,
            "extras": extras,
            "name": name,
            "throughput": mbs / median,
        }
        self.report_benchmark(**found)
        return found
