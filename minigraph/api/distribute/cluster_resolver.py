"""Descriptions of a cluster that come from arguments or from the environment. Nothing here connects to a task."""

from __future__ import annotations

import abc
from collections.abc import Mapping
from typing import Any

from minigraph.api.train.device_setter import ClusterSpec
from minigraph.framework.job import tf_config

__all__ = ["ClusterResolver", "SimpleClusterResolver", "TFConfigClusterResolver", "UnionResolver"]


def _url(address: str, rpc_layer: str | None) -> str:
    return f"{rpc_layer}://{address}" if rpc_layer else address


class ClusterResolver(abc.ABC):
    """Tells which tasks a cluster has, and which of them this process is."""

    @abc.abstractmethod
    def cluster_spec(self) -> ClusterSpec:
        """The tasks as they are now."""

    @abc.abstractmethod
    def master(self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None) -> str:
        """The target for a session on that task."""

    def num_accelerators(self, task_type: Any = None, task_id: Any = None, config_proto: Any = None) -> dict[str, int]:
        """How many devices of each type a task has besides CPUs, which is none."""
        return {}

    @property
    def environment(self) -> str:
        """Where the cluster runs, if that matters to it."""
        return ""


class SimpleClusterResolver(ClusterResolver):
    """Answers with its arguments."""

    def __init__(
        self,
        cluster_spec: ClusterSpec,
        master: str = "",
        task_type: str | None = None,
        task_id: int | None = None,
        environment: str = "",
        num_accelerators: Mapping[str, int] | None = None,
        rpc_layer: str | None = None,
    ) -> None:
        if not isinstance(cluster_spec, ClusterSpec):
            raise TypeError("cluster_spec must be a ClusterSpec.")
        if not isinstance(master, str):
            raise TypeError("master must be a string.")
        self._cluster_spec, self._master, self._environment = cluster_spec, master, environment
        self._accelerators = dict(num_accelerators or {})
        self.task_type, self.task_id, self.rpc_layer = task_type, task_id, rpc_layer

    def cluster_spec(self) -> ClusterSpec:
        return self._cluster_spec

    def master(self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None) -> str:
        if task_type is None or task_id is None:
            return _url(self._master, rpc_layer or self.rpc_layer)
        return _url(self.cluster_spec().task_address(task_type, task_id), rpc_layer or self.rpc_layer)

    def num_accelerators(self, task_type: Any = None, task_id: Any = None, config_proto: Any = None) -> dict[str, int]:
        return self._accelerators

    @property
    def environment(self) -> str:
        return self._environment


def _overridable(name: str, read: Any) -> Any:
    """A property that is `read(self)` unless it has been set to something other than None."""
    return property(
        lambda self: read(self) if vars(self).get(name) is None else vars(self)[name],
        lambda self, value: vars(self).update({name: value}),
    )


class TFConfigClusterResolver(ClusterResolver):
    """Reads the variable `TF_CONFIG` at each question. The arguments override it."""

    task_type = _overridable("task_type", lambda _: tf_config().get("task", {}).get("type"))
    task_id = _overridable("task_id", lambda _: tf_config().get("task", {}).get("index"))
    rpc_layer = _overridable("rpc_layer", lambda _: tf_config().get("rpc_layer"))

    def __init__(
        self,
        task_type: str | None = None,
        task_id: int | None = None,
        rpc_layer: str | None = None,
        environment: str | None = None,
    ) -> None:
        self.task_type, self.task_id, self.rpc_layer, self._environment = task_type, task_id, rpc_layer, environment

    def cluster_spec(self) -> ClusterSpec:
        return ClusterSpec(tf_config().get("cluster", {}))

    def master(self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None) -> str:
        """It is empty for a cluster of one task or none, unless the variable has a `session_master`."""
        if (given := tf_config().get("session_master")) is not None:
            return str(given)
        spec = self.cluster_spec()
        if sum(map(spec.num_tasks, spec.jobs)) <= 1:
            return ""
        address = spec.task_address(task_type or self.task_type, int(self.task_id if task_id is None else task_id))
        return _url(address, rpc_layer or self.rpc_layer)

    @property
    def environment(self) -> Any:
        return self._environment


class UnionResolver(ClusterResolver):
    """The tasks of several resolvers. Lists of tasks are joined. The first resolver answers the other questions."""

    task_type = _overridable("task_type", lambda self: self._resolvers[0].task_type)
    task_id = _overridable("task_id", lambda self: self._resolvers[0].task_id)
    rpc_layer = _overridable("rpc_layer", lambda self: self._resolvers[0].rpc_layer)

    def __init__(self, *args: ClusterResolver, **kwargs: Any) -> None:
        for name in "task_type", "task_id", "rpc_layer":
            setattr(self, name, kwargs.pop(name, None))
        if kwargs:
            raise ValueError(f"Unexpected kwargs provided {kwargs!r}")
        if not args:
            raise ValueError("At least one ClusterResolver is required.")
        if not all(isinstance(each, ClusterResolver) for each in args):
            raise TypeError("All arguments must be a sub-class of `ClusterResolver`.")
        self._resolvers = args

    def cluster_spec(self) -> ClusterSpec:
        clusters = [each.cluster_spec().as_dict() for each in self._resolvers]
        jobs: dict[str, Any] = {}
        for job in dict.fromkeys(job for cluster in clusters for job in cluster):
            parts = [cluster[job] for cluster in clusters if job in cluster]
            if all(isinstance(part, list) for part in parts):
                jobs[job] = [address for part in parts for address in part]
                continue
            tasks = [task for part in parts for task in (part.items() if isinstance(part, dict) else enumerate(part))]
            jobs[job] = dict(tasks)
            if len(jobs[job]) < len(tasks):
                raise KeyError(f"Duplicate keys detected when merging the tasks of the job {job!r}: {tasks}")
        return ClusterSpec(jobs)

    def master(self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None) -> str:
        if task_type is None or task_id is None:
            return self._resolvers[0].master(rpc_layer=rpc_layer)
        return _url(self.cluster_spec().task_address(task_type, task_id), rpc_layer or vars(self)["rpc_layer"])

    def num_accelerators(self, task_type: Any = None, task_id: Any = None, config_proto: Any = None) -> dict[str, int]:
        return self._resolvers[0].num_accelerators(task_type, task_id, config_proto)

    @property
    def environment(self) -> str:
        return self._resolvers[0].environment
