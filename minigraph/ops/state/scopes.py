"""Variable scopes, which name the variables of `get_variable`, give them defaults, and say when they are shared."""

from __future__ import annotations

import copy
import functools
import itertools
import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import ExitStack
from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.collections import GraphKeys, get_collection
from minigraph.framework.conversion import convert
from minigraph.framework.defaults import get_default_graph, graph_of
from minigraph.framework.names import as_name
from minigraph.framework.scopes import name_scope
from minigraph.framework.tensor import is_tensor
from minigraph.ops.state.options import VariableAggregation, VariableSynchronization
from minigraph.ops.state.store import AUTO_REUSE, VariableStore, graph_singleton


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


class _Nesting(threading.local):
    """Where one thread is among a graph's variable scopes."""

    def __init__(self) -> None:
        self.current = VariableScope(False)
        self.used: set[str] = set()
        """The names that a `default_name` must avoid."""

    def unused_name(self, prefix: str) -> str:
        names = itertools.chain([prefix], (f"{prefix}_{count}" for count in itertools.count(1)))
        return next(name for name in names if self.current._qualify(name) not in self.used)


def thread_nesting() -> _Nesting:
    return graph_singleton("__varscope", _Nesting)


def get_variable_scope() -> VariableScope:
    """The innermost variable scope."""
    return thread_nesting().current


def _chain(outer: Callable[..., Any] | None, inner: Callable[..., Any]) -> Callable[..., Any]:
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)


class variable_scope:
    """Opens a variable scope inside the current one, or returns to one that was opened before.

    Without `name_or_scope`, the name is `default_name`, made unique. `reuse` is True to find variables, `AUTO_REUSE`
    to find or make them, and otherwise inherited, as are the defaults. A name scope opens too, unless
    `auxiliary_name_scope` is false.
    """

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Iterable[Any] | None = None,
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Any = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        if name_or_scope is None and default_name is None:
            raise TypeError("If default_name is None then name_or_scope is required")
        if reuse not in (True, False, None, AUTO_REUSE):
            raise ValueError("The reuse parameter must be True or False or None, or AUTO_REUSE.")
        if not isinstance(auxiliary_name_scope, bool):
            raise TypeError(f"The auxiliary_name_scope must be `True` or `False`, while get {auxiliary_name_scope}")
        self._name_or_scope, self._default_name = name_or_scope, default_name
        self._graph = graph_of(values) if values is not None and len(values := list(values)) else None
        self._opens_name_scope = auxiliary_name_scope
        self._custom_getter = custom_getter
        self._settings = {
            "_reuse": reuse or None,
            "_initializer": initializer,
            "_regularizer": regularizer,
            "_caching_device": caching_device,
            "_partitioner": partitioner,
            "_dtype": dtype,
            "_use_resource": use_resource,
            "_constraint": constraint,
        }
        # Entering this object again returns to the same scope.
        self._unique_name = self._first_name_scope = ""
        self._entered: list[ExitStack] = []

    def __enter__(self) -> VariableScope:
        with ExitStack() as stack:
            if self._graph is not None:
                stack.enter_context(self._graph.as_default())
            scope = self._open(stack)
            self._entered.append(stack.pop_all())
        return scope

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().close()

    def _open_name_scope(self, stack: ExitStack, name: str) -> str:
        if name and self._opens_name_scope:
            return stack.enter_context(name_scope(name))
        current = get_default_graph().get_name_scope()
        return current + "/" if current and not self._opens_name_scope else ""

    def _open(self, stack: ExitStack) -> VariableScope:
        nesting, target = thread_nesting(), self._name_or_scope
        outer = nesting.current
        if isinstance(target, VariableScope):
            self._open_name_scope(stack, target.name.rpartition("/")[2])
            scope = copy.copy(target)
            # A jump to another scope leaves no trace on the default names of the place that it came from.
            stack.callback(setattr, nesting, "used", {*nesting.used, scope.name})
        else:
            scope = copy.copy(outer)
            if target is None:
                if self._settings["_reuse"]:
                    raise ValueError("reuse=True cannot be used without a name_or_scope")
                assert self._default_name is not None
                opened = self._open_name_scope(stack, self._default_name)
                target = self._unique_name = self._unique_name or nesting.unused_name(self._default_name)
            elif isinstance(target, str):
                opened = self._open_name_scope(stack, target)
            else:
                raise TypeError(f"name_or_scope must be a string or VariableScope, not {target!r}.")
            self._first_name_scope = self._first_name_scope or opened
            scope._name, scope._name_scope = outer._qualify(target), self._first_name_scope
            stack.callback(_forget_inside, nesting, scope.name)
        vars(scope).update({key: value for key, value in self._settings.items() if value is not None})
        if self._custom_getter is not None:
            scope.set_custom_getter(_chain(scope.custom_getter, self._custom_getter))
        nesting.used.add(scope.name)
        nesting.current = scope
        stack.callback(setattr, nesting, "current", outer)
        return scope


def _forget_inside(nesting: _Nesting, name: str) -> None:
    """Entering the scope again then gives the same default names, so that their variables can be reused."""
    prefix = name + "/"
    nesting.used = {each for each in nesting.used if not each.startswith(prefix)}


def variable_op_scope(
    values: Iterable[Any] | None,
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
) -> variable_scope:
    """The old spelling of `variable_scope`, with `values` first."""
    settings = (initializer, regularizer, caching_device, partitioner, custom_getter, reuse, dtype, use_resource)
    return variable_scope(name_or_scope, default_name, values, *settings, constraint)
