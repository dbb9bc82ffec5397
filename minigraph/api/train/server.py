"""`Server`: a task of a cluster that lies within this process."""

from __future__ import annotations

import itertools
import threading
from typing import Any

from minigraph.api.train.device_setter import ClusterSpec
from minigraph.formats import protos
from minigraph.framework import errors
from minigraph.runtime.tasks import Task

# Beyond the range of real ports, so that none is taken for that of a program's own cluster.
_ports = itertools.count(2**16)


def _definition(cluster: Any, job_name: str | None, task_index: int | None) -> Any:
    try:
        spec = ClusterSpec(cluster)
    except TypeError:
        raise TypeError("Could not convert `server_or_cluster_def` to a ServerDef or a ClusterSpec.") from None
    if job_name is None and len(spec.jobs) != 1:
        raise ValueError("Must specify an explicit `job_name`.")
    job_name = spec.jobs[0] if job_name is None else job_name
    if task_index is None and spec.num_tasks(job_name) != 1:
        raise ValueError("Must specify an explicit `task_index`.")
    task_index = spec.task_indices(job_name)[0] if task_index is None else task_index
    return protos.ServerDef(cluster=spec.as_cluster_def(), job_name=job_name, task_index=task_index, protocol="grpc")


def _task(definition: Any) -> Task:
    def name(job: str, index: int) -> str:
        return f"/job:{job}/replica:0/task:{index}"

    if definition.protocol != "grpc":
        raise errors.NotFoundError(None, None, f"There is no server for the protocol {definition.protocol!r}.")
    cluster = {name(job.name, i): address for job in definition.cluster.job for i, address in job.tasks.items()}
    own = name(definition.job_name, definition.task_index)
    if own not in cluster:
        raise errors.InvalidArgumentError(None, None, f"The task {own} was not defined in the cluster.")
    host, _, port = cluster[own].rpartition(":")
    if not port.isdecimal():
        raise errors.InvalidArgumentError(None, None, f"Could not parse the port of {cluster[own]!r}.")
    cluster[own] = f"{host}:{int(port) or next(_ports)}"
    return Task(own, cluster, definition.default_session_config)


class Server:
    """Keeps variables and named queues for all the sessions of its cluster, until the process ends.

    It opens no socket, so only sessions and servers of this process can reach it.
    """

    def __init__(
        self,
        server_or_cluster_def: Any,
        job_name: str | None = None,
        task_index: int | None = None,
        protocol: str | None = None,
        config: Any = None,
        start: bool = True,
    ) -> None:
        is_whole = isinstance(server_or_cluster_def, protos.ServerDef)
        self.server_def = protos.ServerDef()
        self.server_def.MergeFrom(
            server_or_cluster_def if is_whole else _definition(server_or_cluster_def, job_name, task_index)
        )
        for field, value in ("job_name", job_name), ("task_index", task_index), ("protocol", protocol):
            if value is not None:
                setattr(self.server_def, field, value)
        if config is not None:
            self.server_def.default_session_config.MergeFrom(config)
        self._task = _task(self.server_def)
        if start:
            self.start()

    @staticmethod
    def create_local_server(config: Any = None, start: bool = True) -> Server:
        """A cluster of one task, in the job "local"."""
        return Server({"local": ["localhost:0"]}, config=config, start=start)

    @property
    def target(self) -> str:
        """What to pass to `Session`."""
        return self._task.target

    def start(self) -> None:
        """Lets sessions use the server."""
        self._task.start()

    def join(self) -> None:
        """Waits for ever. In the main thread of a process without other threads, nobody could use the server."""
        if threading.active_count() == 1:
            message = f"Nothing can reach {self._task.name}: a server serves only the threads of its own process."
            raise errors.UnimplementedError(None, None, message)
        threading.Event().wait()


def create_local_cluster(
    num_workers: int, num_ps: int, protocol: str = "grpc", worker_config: Any = None, ps_config: Any = None
) -> tuple[list[Server], list[Server]]:
    """Started servers for the jobs "worker" and "ps" of a new cluster."""
    jobs = {"worker": num_workers, "ps": num_ps}
    cluster = {job: [f"localhost:{next(_ports)}" for _ in range(count)] for job, count in jobs.items()}
    workers = [Server(cluster, "worker", index, protocol, worker_config) for index in range(num_workers)]
    return workers, [Server(cluster, "ps", index, protocol, ps_config) for index in range(num_ps)]
