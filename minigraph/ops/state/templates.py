"""Functions that make their variables on the first call, and share them afterwards."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from minigraph.framework.collections import GraphKeys, get_collection, get_collection_ref
from minigraph.framework.modes import executing_eagerly_outside_functions
from minigraph.framework.stacks import ThreadStack
from minigraph.ops.state.creation import variable_creator_scope
from minigraph.ops.state.eager_store import EagerVariableStore
from minigraph.ops.state.scope_defaults import VariableScope
from minigraph.ops.state.scopes import variable_scope
from minigraph.ops.state.tracking import Trackable

_running: ThreadStack[Template] = ThreadStack()


class Template(Trackable):
    """What `make_template` returns."""

    def __init__(
        self,
        name: str,
        func: Callable[..., Any],
        create_scope_now: bool = False,
        unique_name: str | None = None,
        custom_getter: Any = None,
    ) -> None:
        if name is None:
            raise ValueError("name cannot be None.")
        self.name, self.func = name, func
        self._unique_name, self._custom_getter = unique_name, custom_getter
        self._has_variables = False
        self._eager_store = EagerVariableStore()
        self.variable_scope: VariableScope | None = None
        if create_scope_now:
            with variable_scope(unique_name, name, custom_getter=custom_getter, auxiliary_name_scope=False) as scope:
                self.variable_scope = scope

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.variable_scope is None:
            entry = variable_scope(self._unique_name, self.name, custom_getter=self._custom_getter)
        else:
            entry = variable_scope(self.variable_scope, reuse=self._has_variables)
        store = self._eager_store.as_default() if executing_eagerly_outside_functions() else nullcontext()
        with entry as scope, store, _running.push(self), variable_creator_scope(self._create_tracked):
            self.variable_scope = self.variable_scope or scope
            trainable = get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
            count, is_repeat = len(trainable), self._has_variables
            # Set before the call, so that a template that calls itself shares what it has made so far.
            self._has_variables = True
            try:
                result = self.func(*args, **kwargs)
            except BaseException:
                self._has_variables = is_repeat
                raise
        if is_repeat and len(trainable) > count:
            raise ValueError(
                "Trainable variable created when calling a template after the first time, perhaps you used "
                f"tf.Variable when you meant tf.get_variable: {trainable[count:]}"
            )
        return result

    def _create_tracked(self, create: Callable[..., Any], **arguments: Any) -> Any:
        """Tracks a variable in this template's scope, or else the template within that scope which makes it."""
        variable, name, own = create(**arguments), arguments.get("name") or "", self.variable_scope_name or ""
        if name.startswith(own):
            makers = {each.variable_scope_name or "": each for each in _running.items()}
            inner = min((each for each in makers if len(each) > len(own) and name.startswith(each)), default=None)
            child, name = (variable, name) if inner is None else (makers[inner], inner[:-1])
            self._track_trackable(child, name.removeprefix(own), overwrite=True)
        return variable

    @property
    def variable_scope_name(self) -> str | None:
        """The prefix of the variables' names, once the scope exists."""
        if self.variable_scope is None:
            return None
        name = self.variable_scope.name
        return name + "/" if name and not name.endswith("/") else name

    def _collected(self, key: str) -> list[Any]:
        if eager := self._eager_store.variables():
            is_trainable = key == GraphKeys.TRAINABLE_VARIABLES
            return [each for each in eager if key == GraphKeys.GLOBAL_VARIABLES or (is_trainable and each.trainable)]
        return get_collection(key, self.variable_scope_name) if self._has_variables else []

    @property
    def global_variables(self) -> list[Any]:
        return self._collected(GraphKeys.GLOBAL_VARIABLES)

    @property
    def local_variables(self) -> list[Any]:
        return self._collected(GraphKeys.LOCAL_VARIABLES)

    @property
    def variables(self) -> list[Any]:
        return self.global_variables + self.local_variables

    @property
    def trainable_variables(self) -> list[Any]:
        return self._collected(GraphKeys.TRAINABLE_VARIABLES)

    @property
    def non_trainable_variables(self) -> list[Any]:
        trainable = set(self.trainable_variables)
        return [variable for variable in self.global_variables if variable not in trainable]

    @property
    def var_scope(self) -> VariableScope | None:
        return self.variable_scope

    weights, trainable_weights, non_trainable_weights = variables, trainable_variables, non_trainable_variables


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **kwargs: Any,
) -> Template:
    """Wraps `func_`, with `kwargs` bound, so that all its calls share the variables that it gets by `get_variable`.

    Their scope is `unique_name_`, or else `name_` made unique, inside the scope of the first call; with
    `create_scope_now_`, inside the current scope.
    """
    function = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, function, create_scope_now_, unique_name_, custom_getter_)
