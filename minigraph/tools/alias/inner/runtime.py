"""Devices, the eager context and event files, as TensorFlow's native library offered them."""

from __future__ import annotations

import os
from types import SimpleNamespace
from typing import Any, NamedTuple

from minigraph.formats.events import EventFile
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
        devices=lambda: [f"/job:localhost/replica:0/task:0{device.name}" for device in list_local_devices()],
        scope_name=get_default_graph().get_name_scope(),
    )


class EventsWriter:
    """Writes the file `PREFIX.out.tfevents.TIME.HOST`, which it opens when it is first used."""

    def __init__(self, file_prefix: str | bytes) -> None:
        self._folder, self._stem = os.path.split(os.fsdecode(file_prefix))
        self._file: EventFile | None = None

    def _opened(self, suffix: str = "") -> EventFile:
        self._file = self._file or EventFile(self._folder, suffix, self._stem)
        return self._file

    def InitWithSuffix(self, suffix: str | bytes) -> None:
        self._opened(os.fsdecode(suffix))

    def FileName(self) -> bytes:
        return os.fsencode(self._opened().path)

    def WriteEvent(self, event: Any) -> None:
        if getattr(getattr(event, "DESCRIPTOR", None), "name", None) != "Event":
            raise TypeError(f"Expected an event_pb2.Event proto, but got {type(event)}")
        self._opened().write(event)

    def Flush(self) -> None:
        """Each event is already written."""

    def Close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file = None


def is_tensorflow_2() -> bool:
    """False: `enable_v2_behavior` sets single switches, and minigraph remains TensorFlow 1."""
    return False


def enables_control_flow_v2(graph: Any) -> bool:
    """False, as in a new process of TensorFlow 1.15: one kind of control flow serves for both."""
    return False


ENABLE_CONTROL_FLOW_V2 = False
