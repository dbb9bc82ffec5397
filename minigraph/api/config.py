"""The process's devices. There is one physical CPU, which may be split into logical ones before the first session."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from minigraph.runtime.config import logical_cpus as _cpus

__all__ = [
    "LogicalDevice",
    "LogicalDeviceConfiguration",
    "PhysicalDevice",
    "get_logical_device_configuration",
    "list_logical_devices",
    "list_physical_devices",
    "set_logical_device_configuration",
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
