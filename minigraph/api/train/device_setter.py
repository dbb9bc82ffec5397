"""The description of a cluster, and the device function that spreads variables over its parameter servers."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minigraph.formats import protos
from minigraph.framework import DeviceSpec, Operation
from minigraph.framework.devices import merge_names

_STATEFUL_TYPES = (
    *("Variable", "VariableV2", "AutoReloadVariable", "VarHandleOp", "MutableHashTable", "MutableHashTableV2"),
    *("MutableHashTableOfTensors", "MutableHashTableOfTensorsV2", "MutableDenseHashTable", "MutableDenseHashTableV2"),
)


class ClusterSpec:
    """The addresses of each job's tasks, as a list or by their numbers. Nothing connects to them."""

    def __init__(self, cluster: Any) -> None:
        if hasattr(cluster, "DESCRIPTOR") and isinstance(cluster, protos.ClusterDef):
            cluster = {job.name: dict(job.tasks) for job in cluster.job}
        jobs = cluster.as_dict() if isinstance(cluster, ClusterSpec) else cluster
        if not isinstance(jobs, Mapping) or not all(isinstance(each, list | tuple | dict) for each in jobs.values()):
            raise TypeError("`cluster` must be a dictionary that maps job names to lists or dictionaries of addresses.")
        self._jobs = {
            name: dict(tasks if isinstance(tasks, dict) else enumerate(tasks)) for name, tasks in jobs.items()
        }

    @property
    def jobs(self) -> list[str]:
        return list(self._jobs)

    def _tasks(self, job_name: str) -> dict[int, str]:
        if job_name not in self._jobs:
            raise ValueError(f"No such job in cluster: {job_name!r}")
        return self._jobs[job_name]

    def num_tasks(self, job_name: str) -> int:
        """How many tasks the job has."""
        return len(self._tasks(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        """The numbers of the job's tasks, in order."""
        return sorted(self._tasks(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        """The address of one task."""
        if task_index not in self._tasks(job_name):
            raise ValueError(f"No task with index {task_index!r} in job {job_name!r}")
        return self._tasks(job_name)[task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """The addresses by number, with None for each number that has no task."""
        tasks = self._tasks(job_name)
        return [tasks.get(index) for index in range(max(tasks, default=-1) + 1)]

    def as_dict(self) -> dict[str, Any]:
        """What the constructor takes."""
        return {
            name: dict(tasks) if None in self.job_tasks(name) else self.job_tasks(name)
            for name, tasks in self._jobs.items()
        }

    def as_cluster_def(self) -> Any:
        """The same as a `ClusterDef`, which the constructor takes too."""
        return protos.ClusterDef(job=[{"name": name, "tasks": self._jobs[name]} for name in sorted(self._jobs)])

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ClusterSpec) and self._jobs == other._jobs

    def __hash__(self) -> int:
        return hash(frozenset(self._jobs))

    def __repr__(self) -> str:
        return f"ClusterSpec({self.as_dict()!r})"


def replica_device_setter(
    ps_tasks: int = 0,
    ps_device: str | None = "/job:ps",
    worker_device: str | None = "/job:worker",
    merge_devices: bool = True,
    cluster: Any = None,
    ps_ops: Sequence[str] | None = None,
    ps_strategy: Callable[[Operation], int] | None = None,
) -> Callable[[Operation], str] | None:
    """A function for `tf.device` that puts variables on the tasks of `ps_device` in turn, and other ops on the worker.

    It is None if there are no such tasks. Run the graph on a `Server`, or with `allow_soft_placement`.
    """
    if cluster is not None:
        jobs, job = ClusterSpec(cluster).as_dict(), DeviceSpec.from_string(ps_device or "").job
        ps_tasks = len(jobs.get(job or "", ()))
    if ps_tasks == 0:
        return None
    if ps_strategy is not None and not callable(ps_strategy):
        raise TypeError("ps_strategy must be callable")
    turns = itertools.cycle(range(ps_tasks))
    choose_task = ps_strategy or (lambda _: next(turns))

    def choose_device(op: Operation) -> str:
        if op.device and not merge_devices:
            return op.device
        if not ps_device or op.type not in (_STATEFUL_TYPES if ps_ops is None else ps_ops):
            return merge_names(worker_device or "", op.device)
        server = DeviceSpec.from_string(ps_device)
        if server.job and DeviceSpec.from_string(op.device).job in (None, server.job):
            server.task = choose_task(op)
        return merge_names(server.to_string(), op.device)

    return choose_device
