"""`VariableScope`: the prefix and the defaults that `get_variable` finds around it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.collections import GraphKeys, get_collection
from minigraph.framework.conversion import convert
from minigraph.framework.names import as_name
from minigraph.framework.scopes import name_scope
from minigraph.framework.tensor import is_tensor
from minigraph.ops.state.options import VariableAggregation, VariableSynchronization
from minigraph.ops.state.store import VariableStore


class VariableScope:
    """A prefix for the names of variables, with defaults for the arguments of `get_variable`."""

    def __init__(
        self,
        reuse: Any,
        name: str = "",
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        name_scope: str = "",
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        self._reuse = reuse
        self._name = name
        self._initializer = initializer
        self._regularizer = regularizer
        self._caching_device = caching_device
        self._partitioner = partitioner
        self._custom_getter = custom_getter
        self._name_scope = name_scope
        self._dtype = dtype
        self._use_resource = use_resource
        self._constraint = constraint

    @property
    def name(self) -> str:
        return self._name

    @property
    def original_name_scope(self) -> str:
        """The name scope that was opened with this scope's first entry."""
        return self._name_scope

    @property
    def reuse(self) -> Any:
        return self._reuse

    @property
    def initializer(self) -> Any:
        return self._initializer

    @property
    def regularizer(self) -> Any:
        return self._regularizer

    @property
    def caching_device(self) -> Any:
        return self._caching_device

    @property
    def partitioner(self) -> Any:
        return self._partitioner

    @property
    def custom_getter(self) -> Any:
        return self._custom_getter

    @property
    def dtype(self) -> Any:
        return self._dtype

    @property
    def use_resource(self) -> bool | None:
        return self._use_resource

    @property
    def constraint(self) -> Any:
        return self._constraint

    def reuse_variables(self) -> None:
        """Makes `get_variable` find variables, and no longer make them."""
        self._reuse = True

    def set_initializer(self, initializer: Any) -> None:
        """Sets the default initializer."""
        self._initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        """Sets the default regularizer."""
        self._regularizer = regularizer

    def set_caching_device(self, caching_device: Any) -> None:
        """Sets the default caching device."""
        self._caching_device = caching_device

    def set_partitioner(self, partitioner: Any) -> None:
        """Sets the default partitioner."""
        self._partitioner = partitioner

    def set_custom_getter(self, custom_getter: Any) -> None:
        """Sets the default custom getter."""
        self._custom_getter = custom_getter

    def set_dtype(self, dtype: Any) -> None:
        """Sets the default dtype."""
        self._dtype = dtype

    def set_use_resource(self, use_resource: bool | None) -> None:
        """Sets the default kind of variable."""
        self._use_resource = use_resource

    def get_collection(self, name: Hashable) -> list[Any]:
        """The items of a collection that are named inside this scope."""
        return get_collection(name, self._name + "/" if self._name else "")

    def trainable_variables(self) -> list[Any]:
        """The trainable variables inside this scope."""
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def global_variables(self) -> list[Any]:
        """The global variables inside this scope."""
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        """The local variables inside this scope."""
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def _qualify(self, name: str) -> str:
        return f"{self._name}/{name}" if self._name else name

    def get_variable(
        self,
        var_store: VariableStore,
        name: str,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        reuse: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        validate_shape: bool = True,
        use_resource: bool | None = None,
        custom_getter: Any = None,
        constraint: Any = None,
        synchronization: VariableSynchronization = VariableSynchronization.AUTO,
        aggregation: VariableAggregation = VariableAggregation.NONE,
    ) -> Any:
        """Does the work of `tf.get_variable`, with this scope's prefix and defaults."""
        inherited = {
            "dtype": dtype,
            "initializer": initializer,
            "regularizer": regularizer,
            "reuse": reuse,
            "caching_device": caching_device,
            "partitioner": partitioner,
            "use_resource": use_resource,
            "custom_getter": custom_getter,
            "constraint": constraint,
        }
        with name_scope(None):
            if dtype is not None and initializer is not None and not callable(initializer):
                given = initializer.dtype if is_tensor(initializer) else convert(initializer).dtype
                if given.base_dtype != dtypes.as_dtype(dtype).base_dtype:
                    raise ValueError(f"Initializer type '{given!r}' and explicit dtype '{dtype!r}' don't match.")
            return var_store.get_variable(
                self._qualify(as_name(name)),
                shape=shape,
                trainable=trainable,
                collections=collections,
                validate_shape=validate_shape,
                synchronization=synchronization,
                aggregation=aggregation,
                **{key: getattr(self, key) if value is None else value for key, value in inherited.items()},
            )
