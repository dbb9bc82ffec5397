"""Measure one workload on one system in this process: worker.py SYSTEM WORKLOAD VARIANT SECONDS OUTPUT."""

from __future__ import annotations

import itertools
import json
import os
import resource
import sys
from functools import partial
from pathlib import Path
from time import perf_counter, process_time
from typing import Any, Callable

import numpy as np

from problems import Problem, Program, make_problem

CHECKED_STEPS = 4  # the fourth result is the loss after three updates
SAMPLE_SECONDS = 0.002  # faster steps are timed in groups, to keep the clock out of the figure
MINIMUM_SAMPLES = 3
WINDOWS = 6  # the host slows down for seconds at a time, so the quietest window gives the figure


def load_builder(system: str) -> Callable[[str, Problem], Program]:
    if system == "numpy":
        import numpy_workloads

        return numpy_workloads.build
    if system == "jax":
        import jax_workloads

        return jax_workloads.build
    if system in ("torch", "torch-compile"):
        import torch_workloads

        return partial(torch_workloads.build, compiled=system == "torch-compile")
    import tf_workloads

    if system == "minigraph":
        import minigraph as tf
    else:
        import tensorflow.compat.v1 as tf

        tf.disable_v2_behavior()
        if system == "tf2-xla":
            tf.enable_resource_variables()  # XLA cannot cluster updates of reference variables
    return partial(tf_workloads.build, tf)


def others_cpu_seconds() -> float:
    """CPU time taken so far by other processes and by the hypervisor (Linux)."""
    user, nice, kernel, _, _, _, _, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + kernel + stolen) / os.sysconf("SC_CLK_TCK") - process_time()


def sample_step_times(program: Program, problem: Problem, seconds: float, group: int) -> list[float]:
    step, batches = program.step, itertools.cycle(problem.batches)
    samples: list[float] = []
    deadline = perf_counter() + seconds
    while len(samples) < MINIMUM_SAMPLES or perf_counter() < deadline:
        start = perf_counter()
        for batch in itertools.islice(batches, group):
            step(batch)
        samples.append((perf_counter() - start) / group)
    return samples


def measure(system: str, workload: str, variant: str, seconds: float) -> dict[str, Any]:
    builder, problem = load_builder(system), make_problem(workload, variant)
    program = builder(problem.size.model, problem)
    start = perf_counter()
    results = [np.array(program.step(problem.batches[0]))]
    first_step = perf_counter() - start
    results += [np.array(program.step(batch)) for batch in problem.batches[1:CHECKED_STEPS]]
    initial = {**problem.weights, **problem.buffers}
    drifts = {name: float(np.abs(value - initial[name]).mean()) for name, value in program.averages().items()}

    warm_step = np.median(sample_step_times(program, problem, seconds / WINDOWS, 1))
    group = max(1, int(SAMPLE_SECONDS / warm_step))
    group += -group % len(problem.batches) if problem.size.batch_changes else 0
    start, others_before = perf_counter(), others_cpu_seconds()
    windows = [sample_step_times(program, problem, seconds / WINDOWS, group) for _ in range(WINDOWS)]
    others_load = (others_cpu_seconds() - others_before) / (perf_counter() - start)
    if not np.isfinite(program.step(problem.batches[0])).all():
        raise RuntimeError("the result stopped being finite during timing")
    record = {
        "first_step_s": first_step,
        "step_s": min(map(np.median, windows)),
        "overall_step_s": np.median(np.concatenate(windows)),
        "others_load": others_load,
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "losses": [float(np.abs(result).sum()) for result in results],
        "drifts": drifts,
    }
    if system == "tf2-xla":
        record["xla_clusters"] = program.count_xla_clusters(problem.batches[0])
        if not record["xla_clusters"]:
            raise RuntimeError("XLA is not on: no compiled cluster ran")
    return record


if __name__ == "__main__":
    system_name, workload_name, variant_name, duration, output = sys.argv[1:]
    Path(output).write_text(json.dumps(measure(system_name, workload_name, variant_name, float(duration))))
