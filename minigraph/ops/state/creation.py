"""How `Variable(...)` chooses what to make."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from minigraph.framework import hooks
from minigraph.framework.modes import executing_eagerly_outside_functions
from minigraph.ops.state.eager_variable import EagerVariable
from minigraph.ops.state.ref_variable import RefVariable
from minigraph.ops.state.resource_variable import ResourceVariable
from minigraph.ops.state.scopes import get_variable_scope
from minigraph.ops.state.variable import Variable

_resource_by_default = False


def enable_resource_variables() -> None:
    """Makes new variables resource variables, unless they or their scope say otherwise."""
    global _resource_by_default
    _resource_by_default = True


def disable_resource_variables() -> None:
    """Makes new variables ref variables, unless they or their scope say otherwise."""
    global _resource_by_default
    _resource_by_default = False


def resource_variables_enabled() -> bool:
    """Whether new variables are resource variables by default."""
    return _resource_by_default or executing_eagerly_outside_functions()


def variable_creator_scope(variable_creator: Callable[..., Any]) -> AbstractContextManager[Any]:
    """Has `variable_creator(next_creator, **arguments)` make this thread's variables. The innermost goes first."""
    return hooks.variable_creators.push(variable_creator)


def _default_creator(**arguments: Any) -> Variable:
    if executing_eagerly_outside_functions():
        return EagerVariable(**arguments)
    use_resource = arguments.get("use_resource")
    if arguments.get("variable_def") is not None:
        use_resource = arguments["variable_def"].is_resource
    if use_resource is None:
        use_resource = get_variable_scope().use_resource
    if use_resource is None:
        use_resource = _resource_by_default
    return (ResourceVariable if use_resource else RefVariable)(**arguments)


def create_variable(**arguments: Any) -> Any:
    """Passes the arguments of `Variable` through the creators."""
    create: Callable[..., Any] = _default_creator
    for creator in hooks.variable_creators.items():
        create = functools.partial(creator, create)
    return create(**arguments)
