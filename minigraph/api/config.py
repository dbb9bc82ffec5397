"""The process's devices. There is one physical CPU, which may be split into logical ones before the first session."""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from minigraph.framework.devices import LOCAL_TASK
from minigraph.runtime.config import logical_cpus as _cpus
from minigraph.runtime.config import process_settings as _settings
from minigraph.runtime.eager.function import functions_run_eagerly, run_functions_eagerly

__all__ = [
    "LogicalDevice",
    "LogicalDeviceConfiguration",
    "PhysicalDevice",
    "experimental",
    "experimental_list_devices",
    "experimental_run_functions_eagerly",
    "functions_run_eagerly",
    "get_logical_device_configuration",
    "get_soft_device_placement",
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "optimizer",
    "run_functions_eagerly",
    "set_logical_device_configuration",
    "set_soft_device_placement",
    "set_visible_devices",
    "threading",
]


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    memory_limit: int | None = None


_CPU = PhysicalDevice("/physical_device:CPU:0", "CPU")


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return [_CPU] if device_type in (None, "CPU") else []


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    count = (_cpus.count or 1) if device_type in (None, "CPU") else 0
    return [LogicalDevice(f"/device:CPU:{index}", "CPU") for index in range(count)]


def _expect_cpu(device: PhysicalDevice) -> None:
    if device != _CPU:
        raise ValueError(f"Unrecognized device: {device!r}")


def get_logical_device_configuration(device: PhysicalDevice) -> list[LogicalDeviceConfiguration] | None:
    """None until `set_logical_device_configuration` has split the device."""
    _expect_cpu(device)
    return None if _cpus.count is None else [LogicalDeviceConfiguration()] * _cpus.count


def set_logical_device_configuration(
    device: PhysicalDevice, logical_devices: Sequence[LogicalDeviceConfiguration]
) -> None:
    """Gives sessions one CPU device for each member of `logical_devices`, unless their config has a `device_count`."""
    _expect_cpu(device)
    if not logical_devices:
        raise ValueError("There must be at least one logical device.")
    if any(each.memory_limit is not None for each in logical_devices):
        raise ValueError("Setting a memory limit on CPU logical devices is not supported.")
    if _cpus.is_fixed and len(logical_devices) != (_cpus.count or 1):
        raise RuntimeError("Logical devices cannot be modified after the first session has been created.")
    _cpus.count = len(logical_devices)


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    return list_physical_devices(device_type)


def set_visible_devices(devices: PhysicalDevice | Sequence[PhysicalDevice], device_type: str | None = None) -> None:
    """Programs call this to hide GPUs, of which there are none. The CPU cannot be hidden."""
    listed = [devices] if isinstance(devices, PhysicalDevice) else list(devices)
    for device in listed:
        _expect_cpu(device)
    if not listed and device_type in (None, "CPU"):
        raise ValueError("The CPU must stay visible, since there is no other device.")


def experimental_list_devices() -> list[str]:
    return [LOCAL_TASK + device.name for device in list_logical_devices()]


def get_soft_device_placement() -> bool:
    return _settings.allow_soft_placement


def set_soft_device_placement(enabled: bool) -> None:
    """Lets sessions that have no config put an op on another device when its own is missing."""
    _settings.allow_soft_placement = enabled


def _set_threads(num_threads: int) -> None:
    _settings.threads = max(num_threads, 0)


def _memory_growth(device: PhysicalDevice, enable: bool = False) -> None:
    raise ValueError(f"Only a GPU has memory growth, but the device is {device!r}.")


_hints: dict[str, Any] = {"inter_op": 0, "jit": False}
"""They have no effect: a step is always compiled, as one call."""
_optimizer_hints: dict[str, Any] = {}

threading = SimpleNamespace(
    get_inter_op_parallelism_threads=lambda: _hints["inter_op"],
    get_intra_op_parallelism_threads=lambda: _settings.threads,
    set_inter_op_parallelism_threads=lambda num_threads: _hints.update(inter_op=num_threads),
    set_intra_op_parallelism_threads=_set_threads,
)
optimizer = SimpleNamespace(
    get_experimental_options=_optimizer_hints.copy,
    get_jit=lambda: _hints["jit"],
    set_experimental_options=lambda options: _optimizer_hints.update(options),
    set_jit=lambda enabled: _hints.update(jit=enabled),
)
experimental_run_functions_eagerly = run_functions_eagerly
experimental = SimpleNamespace(
    VirtualDeviceConfiguration=LogicalDeviceConfiguration,
    get_memory_growth=_memory_growth,
    set_memory_growth=_memory_growth,
    get_virtual_device_configuration=get_logical_device_configuration,
    get_visible_devices=get_visible_devices,
    list_logical_devices=list_logical_devices,
    list_physical_devices=list_physical_devices,
    set_virtual_device_configuration=set_logical_device_configuration,
    set_visible_devices=set_visible_devices,
)
"""The names that these have in TensorFlow 1.15."""
