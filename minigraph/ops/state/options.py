"""The small types that describe a variable."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

from minigraph.framework import hooks


class VariableSynchronization(enum.Enum):
    """When the copies of a distributed variable are brought into agreement."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class VariableAggregation(enum.Enum):
    """How the replicas' updates of a distributed variable are combined."""

    NONE = 0
    SUM = 1
    MEAN = 2
    ONLY_FIRST_REPLICA = 3


def resolve_modes(
    name: str | None, synchronization: Any, aggregation: Any, trainable: bool | None
) -> tuple[VariableSynchronization, VariableAggregation, bool]:
    """Checks the three arguments, and fills in those that are None."""
    try:
        aggregation = VariableAggregation(0 if aggregation is None else aggregation)
    except ValueError:
        raise ValueError(f"Invalid variable aggregation mode: {aggregation} for variable: {name}") from None
    try:
        synchronization = VariableSynchronization(0 if synchronization is None else synchronization)
    except ValueError:
        raise ValueError(f"Invalid variable synchronization mode: {synchronization} for variable: {name}") from None
    if trainable is None:
        trainable = synchronization is not VariableSynchronization.ON_READ
    return synchronization, aggregation, trainable


def with_scope(name: str, scope: str | None) -> str:
    """The name that something has once it is imported under `scope`."""
    return f"{scope.rstrip('/')}/{name}" if scope else name


def without_scope(name: str, scope: str | None) -> str:
    """The name that something has once `scope` is exported."""
    return name.removeprefix(scope.rstrip("/") + "/") if scope else name


class SaveSliceInfo:
    """Says that a variable is the part of shape `var_shape`, at `var_offset`, of the variable `full_name`."""

    def __init__(
        self,
        full_name: str | None = None,
        full_shape: Sequence[int] | None = None,
        var_offset: Sequence[int] | None = None,
        var_shape: Sequence[int] | None = None,
        save_slice_info_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if (saved := save_slice_info_def) is not None:
            full_name = with_scope(saved.full_name, import_scope)
            full_shape, var_offset, var_shape = saved.full_shape, saved.var_offset, saved.var_shape
        self.full_name = full_name or ""
        self.full_shape, self.var_offset, self.var_shape = (
            [] if sizes is None else [int(size) for size in sizes] for sizes in (full_shape, var_offset, var_shape)
        )

    @property
    def spec(self) -> str:
        """The full shape and the slice, as a checkpoint spells them."""
        extents = ":".join(f"{start},{size}" for start, size in zip(self.var_offset, self.var_shape))
        return f"{' '.join(map(str, self.full_shape))} {extents}"

    def proto_fields(self, export_scope: str | None) -> dict[str, Any]:
        """Internal. The fields of the `SaveSliceInfoDef`."""
        sizes = {"full_shape": self.full_shape, "var_offset": self.var_offset, "var_shape": self.var_shape}
        return {"full_name": without_scope(self.full_name, export_scope), **sizes}

    def to_proto(self, export_scope: str | None = None) -> Any:
        """This as a `SaveSliceInfoDef`, or None if the variable is outside `export_scope`."""
        if not self.full_name.startswith(export_scope or ""):
            return None
        return hooks.get_serialization().message("SaveSliceInfoDef", self.proto_fields(export_scope))
