"""The scopes that give new ops their device, colocation, control inputs, gradient and container."""

from __future__ import annotations

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Any

from minigraph.framework import hooks
from minigraph.framework.devices import DeviceSpec, canonical_name, merge_names
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region, admit_controls
from minigraph.framework.tensor import Tensor, TensorLike

DeviceFunction = Callable[[Operation], str | DeviceSpec | None]


@dataclass
class _ControlScope:
    control_inputs: list[Operation]
    members: set[Operation] = field(default_factory=set)


@dataclass
class _Stacks:
    """Each is outermost first."""

    devices: tuple[str | DeviceFunction, ...] = ()
    colocations: tuple[Operation, ...] = ()
    controls: tuple[_ControlScope, ...] = ()
    region: Region | None = None


class _ThreadStacks(threading.local):
    stacks: _Stacks | None = None


@contextmanager
def _assigned(owner: object, **values: Any) -> Iterator[None]:
    before = {name: getattr(owner, name) for name in values}
    vars(owner).update(values)
    try:
        yield
    finally:
        vars(owner).update(before)


class OpScopes(ABC):
    """The part of `Graph` that keeps those scopes. Threads share them until `switch_to_thread_local`."""

    def __init__(self) -> None:
        super().__init__()
        self._shared_stacks = _Stacks()
        self._thread_stacks: _ThreadStacks | None = None
        self._gradient_types: dict[str, str] = {}
        self._container = ""
        self._annotations: dict[str, Any] = {}
        self._region_count = 0

    @abstractmethod
    def as_graph_element(self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True) -> Tensor | Operation:
        """Returns the tensor or op of this graph that `obj` stands for."""

    def switch_to_thread_local(self) -> None:
        """Gives each thread its own device, colocation and control scopes, starting from the current ones."""
        if self._thread_stacks is None:
            self._thread_stacks = _ThreadStacks()

    def _stacks(self) -> _Stacks:
        local = self._thread_stacks
        if local is None:
            return self._shared_stacks
        if local.stacks is None:
            local.stacks = copy.copy(self._shared_stacks)
        return local.stacks

    def _exchange_stacks(self, stacks: _Stacks) -> _Stacks:
        """Lets threads that take turns each have their own scopes. Returns those that were in force."""
        before = self._stacks()
        if self._thread_stacks is None:
            self._shared_stacks = stacks
        else:
            self._thread_stacks.stacks = stacks
        return before

    @contextmanager
    def device(self, device_name_or_function: str | DeviceSpec | DeviceFunction | None) -> Iterator[None]:
        """Places new ops.

        A name or a spec fills in the parts that inner scopes leave open. A function gets each op, with the device
        that inner scopes gave it, and returns its device. `None` hides the outer scopes.
        """
        stacks, rule = self._stacks(), device_name_or_function
        if rule is None:
            devices: tuple[str | DeviceFunction, ...] = ()
        elif callable(rule):
            devices = (*stacks.devices, rule)
        elif isinstance(rule, str | DeviceSpec):
            name = canonical_name(rule)
            devices = (*stacks.devices, name) if name else stacks.devices
        else:
            raise TypeError(f"A device must be a name, a DeviceSpec, a function or None, not {rule!r}.")
        with _assigned(stacks, devices=devices):
            yield

    @contextmanager
    def colocate_with(self, op: Any, ignore_existing: bool = False) -> Iterator[None]:
        """Puts new ops on the device of `op`, whatever device scopes surround this one.

        `ignore_existing` hides the outer colocation scopes, and with it `op` may be `None`.
        """
        if op is None and not ignore_existing:
            raise ValueError("Trying to reset colocation (op is None) but ignore_existing is not True")
        stacks = self._stacks()
        colocations = () if ignore_existing else stacks.colocations
        if op is not None and not getattr(op, "is_eager", False):
            handle = getattr(op, "handle", None)  # The result of updating a resource variable lives with the variable.
            colocations += (self._as_operation(handle if isinstance(handle, Tensor) else op),)
        with _assigned(stacks, devices=(), colocations=colocations):
            yield

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        """Makes new ops run after `control_inputs`. `None` hides the outer scopes, and leaves any branch or loop."""
        if control_inputs is None:
            return self.inside(None)
        pending = (each for each in control_inputs if not getattr(each, "is_eager", False))
        return self._control_scope([*map(self._as_operation, pending)])

    @property
    def current_region(self) -> Region | None:
        """Internal. The branch or loop that new ops go into."""
        return self._stacks().region

    def new_region(self, role: str) -> Region:
        """Internal. Makes an empty region within the current one."""
        self._region_count += 1
        return Region(f"{role}_{self._region_count}", self.current_region)

    def inside(self, region: Region | None) -> AbstractContextManager[None]:
        """Internal. Puts new ops in `region`. The outer control scopes are left to the op that will own it."""
        return _assigned(self._stacks(), region=region, controls=())

    def current_control_inputs(self) -> list[Operation]:
        """Internal. The ops that a new op must run after, whether or not one of its inputs already does."""
        return [op for scope in self._stacks().controls for op in scope.control_inputs]

    @contextmanager
    def _control_scope(self, ops: list[Operation]) -> Iterator[None]:
        stacks = self._stacks()
        controls = stacks.controls
        outer = {op for scope in controls for op in scope.control_inputs}
        if added := [op for op in dict.fromkeys(ops) if op not in outer]:
            controls += (_ControlScope(added),)
        with _assigned(stacks, controls=controls):
            yield

    def _as_operation(self, value: Any) -> Operation:
        element = self.as_graph_element(getattr(value, "op", value) if isinstance(value, TensorLike) else value)
        return element.op if isinstance(element, Tensor) else element

    @contextmanager
    def gradient_override_map(self, op_type_map: dict[str, str]) -> Iterator[None]:
        """Makes new ops of each key's type use the gradient registered under its value."""
        if not isinstance(op_type_map, dict) or not all(
            isinstance(name, str) for pair in op_type_map.items() for name in pair
        ):
            raise TypeError("op_type_map must be a dictionary mapping strings to strings")
        with _assigned(self, _gradient_types=self._gradient_types | op_type_map):
            yield

    @contextmanager
    def container(self, container_name: str) -> Iterator[str]:
        """Sets the `container` attribute of new stateful ops that leave it empty."""
        with _assigned(self, _container=container_name):
            yield container_name

    # Libraries call these two by TensorFlow's private names.
    def _colocate_with_for_gradient(self, op: Any, gradient_uid: Any, ignore_existing: bool = False) -> Any:
        return self.colocate_with(op, ignore_existing)

    def _attr_scope(self, attr_map: dict[str, Any]) -> AbstractContextManager[None]:
        """Annotates new ops. Each value is an `AttrValue`, or `None` to hide an outer scope's."""
        if not isinstance(attr_map, dict) or not all(isinstance(name, str) for name in attr_map):
            raise TypeError("attr_map must be a dictionary mapping strings to AttrValue protocol buffers")
        read = hooks.get_serialization().read_attribute
        own = {name: None if value is None else read(value) for name, value in attr_map.items()}
        merged = {name: value for name, value in (self._annotations | own).items() if value is not None}
        return _assigned(self, _annotations=merged)

    def _apply_scopes(self, op: Operation) -> None:
        stacks = self._stacks()
        if stacks.controls:
            # A step may drop any input of an op with regions, so none of them can stand in for a control input.
            producers = set() if op.regions else {tensor.op for tensor in op.inputs}
            for scope in stacks.controls:
                # An input made inside the scope already runs after the scope's control inputs.
                if scope.members.isdisjoint(producers):
                    op.control_inputs += [control for control in scope.control_inputs if control not in producers]
                scope.members.add(op)
            op.control_inputs = admit_controls(op.control_inputs, op.region, f"'{op.name}'")
        if self._gradient_types:
            op.gradient_type = self._gradient_types.get(op.type, op.type)
        if self._container and op.attrs.get("container") in ("", b""):
            op.attrs = {**op.attrs, "container": self._container}
        if self._annotations:
            op.attrs = self._annotations | op.attrs
        for rule in reversed(stacks.devices):
            op.device = merge_names(rule, op.device) if isinstance(rule, str) else _call_device_function(rule, op)
        if stacks.colocations:
            groups = {name for other in stacks.colocations for name in other.colocated_with or (other.name,)}
            op.colocated_with = tuple(sorted(groups))
            op.device = next((other.device for other in stacks.colocations if other.device), op.device)

    def _apply_device_functions(self, op: Any) -> None:
        # Libraries call this by TensorFlow's name, with a stand-in for an op, to learn the current device.
        for rule in reversed(self._stacks().devices):
            name = (
                merge_names(rule, canonical_name(op.device))
                if isinstance(rule, str)
                else _call_device_function(rule, op)
            )
            if hasattr(op, "_set_device_from_string"):
                op._set_device_from_string(name)
            else:
                op._set_device(DeviceSpec.from_string(name))


def _call_device_function(function: DeviceFunction, op: Operation) -> str:
    device = function(op)
    if isinstance(device, DeviceSpec):
        return device.to_string()
    if device is not None and not isinstance(device, str):
        raise TypeError(f"A device function must return a name or a DeviceSpec, but gave {device!r} for '{op.name}'.")
    return device or ""
