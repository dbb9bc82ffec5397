"""What programs ask about the process: its devices, its eager context and its version of TensorFlow."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, NamedTuple

from minigraph.api.config import experimental_list_devices
from minigraph.framework import executing_eagerly, get_default_graph
from minigraph.runtime.config import logical_cpus


class DeviceAttributes(NamedTuple):
    name: str
    device_type: str = "CPU"
    memory_limit: int = 2**28
    """What TensorFlow reports for any CPU. It limits nothing."""
    physical_device_desc: str = ""


def list_local_devices(session_config: Any = None) -> list[DeviceAttributes]:
    count = logical_cpus.count or 1
    if session_config is not None:
        count = session_config.device_count.get("CPU", count)
    return [DeviceAttributes(f"/device:CPU:{index}") for index in range(count)]


def context() -> SimpleNamespace:
    """What programs ask of the eager context."""
    return SimpleNamespace(
        executing_eagerly=executing_eagerly,
        num_gpus=lambda: 0,
        devices=experimental_list_devices,
        scope_name=get_default_graph().get_name_scope(),
    )


def is_tensorflow_2() -> bool:
    """False: `enable_v2_behavior` sets single switches, and minigraph remains TensorFlow 1."""
    return False


def enables_control_flow_v2(graph: Any) -> bool:
    """False, as in a new process of TensorFlow 1.15: one kind of control flow serves for both."""
    return False


ENABLE_CONTROL_FLOW_V2 = False


def is_in_xla_context(graph_or_op: Any) -> bool:
    """minigraph has no such contexts."""
    return False
