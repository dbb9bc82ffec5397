"""The names of devices, whole or partial."""

from __future__ import annotations

import functools
from typing import Any

LOCAL_TASK = "/job:localhost/replica:0/task:0"
LOCAL_DEVICE = f"{LOCAL_TASK}/device:CPU:0"

_FIELDS = ("job", "replica", "task", "device_type", "device_index")
_SHORT_TYPES = ("CPU", "GPU")


class DeviceSpec:
    """The parts of a name such as `/job:ps/task:0/device:CPU:0`. Any of them may be `None`."""

    job: str | None
    replica: int | None
    task: int | None
    device_type: str | None
    device_index: int | None

    def __init__(
        self,
        job: str | None = None,
        replica: int | None = None,
        task: int | None = None,
        device_type: str | None = None,
        device_index: int | None = None,
    ) -> None:
        self.job = job
        self.replica = replica
        self.task = task
        self.device_type = device_type
        self.device_index = device_index

    def __setattr__(self, field: str, value: Any) -> None:
        if value is not None:
            if field == "job":
                value = str(value)
            elif field in ("replica", "task", "device_index"):
                value = int(value)
            elif field == "device_type" and value in ("cpu", "gpu"):
                value = value.upper()
        super().__setattr__(field, value)

    def _parts(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in _FIELDS}

    @classmethod
    def from_string(cls, spec: str) -> DeviceSpec:
        """Parses a device name."""
        return cls(**_parse(spec))

    def parse_from_string(self, spec: str) -> DeviceSpec:
        """Replaces every part by those of a device name, and returns this spec."""
        self.__dict__.update(DeviceSpec.from_string(spec)._parts())
        return self

    def to_string(self) -> str:
        """Returns the canonical name."""
        name = "".join(f"/{field}:{value}" for field in _FIELDS[:3] if (value := getattr(self, field)) is not None)
        if self.device_type is None:
            return name
        return f"{name}/device:{self.device_type}:{'*' if self.device_index is None else self.device_index}"

    def merge_from(self, dev: DeviceSpec) -> None:
        """Takes over the parts that `dev` has."""
        self.__dict__.update({field: value for field, value in dev._parts().items() if value is not None})

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        """Returns a new spec with the parts that `dev` has, and the others from this one."""
        merged = self.replace()
        merged.merge_from(dev)
        return merged

    def replace(self, **kwargs: Any) -> DeviceSpec:
        """Returns a copy with the given parts changed."""
        return type(self)(**(self._parts() | kwargs))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self.to_string() == other.to_string()

    def __hash__(self) -> int:
        return hash(self.to_string())

    def __repr__(self) -> str:
        return f"DeviceSpec.from_string({self.to_string()!r})"


def _parse(name: str) -> dict[str, Any]:
    parts: dict[str, Any] = {}
    for piece in name.split("/"):
        match piece.split(":"):
            case ["job" | "replica" | "task" as field, value]:
                parts[field] = value
                continue
            case ["device", device_type, index]:
                pass
            case [device_type, index] if device_type.upper() in _SHORT_TYPES:
                device_type = device_type.upper()
            case [device_type] if device_type.upper() in _SHORT_TYPES:
                device_type, index = device_type.upper(), "*"
            case ["", *_]:
                continue
            case _:
                raise ValueError(f"Unknown attribute: '{piece}' in the device name '{name}'")
        if "device_type" in parts:
            raise ValueError(f"Cannot specify multiple device types: {name}")
        parts.update(device_type=device_type, device_index=None if index == "*" else index)
    return parts


def canonical_name(device: str | DeviceSpec | None) -> str:
    """Returns the one spelling of a device: `/device:CPU:0` for `/cpu:0`."""
    if isinstance(device, DeviceSpec):
        return device.to_string()
    return merge_names("", device or "")


@functools.lru_cache(maxsize=1024)
def merge_names(outer: str, inner: str) -> str:
    """Returns the canonical name with the parts that `inner` has, and the others from `outer`."""
    return DeviceSpec.from_string(outer).make_merged_spec(DeviceSpec.from_string(inner)).to_string()
