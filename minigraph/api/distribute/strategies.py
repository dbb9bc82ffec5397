"""The strategies. Their devices are the logical CPUs of this process."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from minigraph.api.distribute.strategy import Strategy
from minigraph.api.distribute.variables import (
    AggregatingVariable,
    DistributedVariable,
    MirroredVariable,
    SyncOnReadVariable,
)
from minigraph.framework import DeviceSpec, GraphKeys, colocate_with, device, init_scope, replicas
from minigraph.framework.devices import merge_names
from minigraph.ops.state import VariableSynchronization
from minigraph.ops.state.options import resolve_modes

_FIRST_CPU = "/device:CPU:0"


def _full_name(name: str | DeviceSpec) -> str:
    text = name.to_string() if isinstance(name, DeviceSpec) else getattr(name, "name", name)
    return merge_names("/replica:0/task:0/device:CPU:0", DeviceSpec.from_string(text).to_string())


def _distinct(devices: Sequence[str] | None) -> list[str]:
    names = [*map(_full_name, [_FIRST_CPU] if devices is None else devices)]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"A strategy needs one device or more, and no duplicates, but got {devices!r}.")
    return names


def _create_on(where: str, create: Callable[..., Any], **arguments: Any) -> Any:
    with colocate_with(None, ignore_existing=True), device(where):
        return create(**arguments)


def _list_instead_of_copies(variable: DistributedVariable, collections: Any) -> Any:
    keys = [GraphKeys.GLOBAL_VARIABLES] if collections is None else list(collections)
    if variable.is_eager:
        keys = [key for key in keys if key == GraphKeys.GLOBAL_STEP]
    elif variable.trainable:
        trainable = variable.graph.get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        trainable[:] = [each for each in trainable if each not in variable.values]
        keys.append(GraphKeys.TRAINABLE_VARIABLES)
    variable.graph.add_to_collections(keys, variable)
    return variable


def _modes(arguments: dict[str, Any]) -> tuple[Any, Any]:
    given = [arguments.get(key) for key in ("name", "synchronization", "aggregation", "trainable")]
    synchronization, aggregation, _ = resolve_modes(*given)
    return synchronization, aggregation


class OneDeviceStrategy(Strategy):
    """One replica, and ordinary variables, on one device."""

    def __init__(self, device: str) -> None:
        super().__init__([_full_name(device)], [_full_name(device)])

    def _create_variable(self, create: Callable[..., Any], **arguments: Any) -> Any:
        variable = _create_on(self.extended.parameter_devices[0], create, **arguments)
        variable.distribute_strategy = self
        return variable

    @contextmanager
    def scope(self) -> Iterator[Strategy]:
        with super().scope(), device(self.extended.worker_devices[0]):
            yield self


class MirroredStrategy(Strategy):
    """A replica, and a copy of each variable, on each device. `cross_device_ops` is a hint without effect."""

    def __init__(self, devices: Sequence[str] | None = None, cross_device_ops: Any = None) -> None:
        super().__init__(_distinct(devices), _distinct(devices))

    def _create_variable(self, create: Callable[..., Any], **arguments: Any) -> Any:
        synchronization, aggregation = _modes(arguments)
        if synchronization is VariableSynchronization.NONE:
            raise ValueError(
                "`NONE` variable synchronization mode is not supported with `Mirrored` distribution strategy. "
                f"Please change the `synchronization` for variable: {arguments.get('name')}"
            )
        first_device, *others = self.extended.parameter_devices
        own: dict[str, Any] = {**arguments, "collections": [], "caching_device": None}
        with replicas.updated_copies.push(0):
            copies = [_create_on(first_device, create, **own)]
        first = copies[0]
        with first.graph.as_default(), init_scope():
            # Every copy takes the very tensor that the first does, so that a random one is drawn once.
            own["initial_value"] = first.value() if first.is_eager else first.initializer.inputs[1]
            for index, where in enumerate(others, 1):
                copies.append(_create_on(where, create, **{**own, "name": f"{first.op.name}/replica_{index}/"}))
            kind = SyncOnReadVariable if synchronization is VariableSynchronization.ON_READ else MirroredVariable
            return _list_instead_of_copies(kind(self, copies, aggregation), arguments.get("collections"))


class CentralStorageStrategy(Strategy):
    """A replica on each of `compute_devices`. They share one copy of each variable, on `parameter_device`."""

    def __init__(self, compute_devices: Sequence[str] | None = None, parameter_device: str | None = None) -> None:
        workers = _distinct(compute_devices)
        default = workers[0] if len(workers) == 1 else _FIRST_CPU
        super().__init__(workers, [_full_name(parameter_device or default)])

    def _create_variable(self, create: Callable[..., Any], **arguments: Any) -> Any:
        inner = _create_on(self.extended.parameter_devices[0], create, **{**arguments, "collections": []})
        with inner.graph.as_default(), init_scope():
            variable = AggregatingVariable(self, inner, _modes(arguments)[1])
            return _list_instead_of_copies(variable, arguments.get("collections"))


class CrossDeviceOps:
    """A choice of how to add up values across devices. All are the same here, where devices share one memory."""


class ReductionToOneDevice(CrossDeviceOps):
    """Adds the values on one device."""

    def __init__(self, reduce_to_device: str | None = None, accumulation_fn: Any = None) -> None:
        if accumulation_fn is not None:
            raise NotImplementedError("Values are always added up with add_n: there can be no accumulation_fn.")


class NcclAllReduce(CrossDeviceOps):
    """`num_packs` is a hint without effect."""

    def __init__(self, num_packs: int = 1) -> None:
        if num_packs < 0:
            raise ValueError(f"num_packs must not be negative, but is {num_packs}.")


class HierarchicalCopyAllReduce(NcclAllReduce):
    """`num_packs` is a hint without effect."""
