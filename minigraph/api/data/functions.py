"""Traces a user's function of structured elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from minigraph.api.data import structure
from minigraph.framework import DType, Tensor, TensorSpec
from minigraph.runtime.data.tracing import ElementFunction


class StructuredFunction(ElementFunction):
    """`func`, traced for one element. A plain tuple is spread over its parameters."""

    def __init__(self, func: Callable[..., Any], element_spec: Any, what: str) -> None:
        if not callable(func):
            raise TypeError(f"The function passed to {what} is not callable: {func!r}.")
        self.what = what

        def body(tensors: list[Tensor]) -> list[Tensor]:
            element = structure.from_tensors(element_spec, tensors)
            returned = func(*element) if type(element) is tuple else func(element)
            try:
                result = structure.normalized(tuple(returned) if isinstance(returned, list) else returned)
            except (TypeError, ValueError) as error:
                raise TypeError(f"Unsupported return value from function passed to {what}: {returned}.") from error
            self.result_spec = structure.map_leaves(structure.spec_of, result)
            return structure.to_tensors(result)

        super().__init__(getattr(func, "__name__", "function"), body, structure.carriers(element_spec))

    def returning_scalar(self, dtype: DType, complaint: str) -> StructuredFunction:
        spec = self.result_spec
        if not (isinstance(spec, TensorSpec) and spec.is_compatible_with(TensorSpec((), dtype))):
            raise ValueError(complaint)
        return self


def trace_with_state(
    func: Callable[..., Any], state_spec: Any, element_spec: Any, what: str, state_of: Callable[[Any], Any]
) -> tuple[StructuredFunction, Any]:
    """Traces `func(state, element)` until the shapes of the state cover those of the next state, and gives both."""
    while True:
        function = StructuredFunction(func, (state_spec, element_spec), what)
        wider = structure.most_general(state_spec, state_of(function.result_spec), "The old and the new state")
        if wider == state_spec:
            return function, state_spec
        state_spec = wider


def captured_by(functions: Sequence[ElementFunction]) -> list[Tensor]:
    return [tensor for function in functions for tensor in function.captured]
