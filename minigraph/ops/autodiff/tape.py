"""`GradientTape`: remembers ops as they are called, for the same walker that differentiates graphs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, Self

from minigraph import ops
from minigraph.framework import hooks, nest
from minigraph.framework.conversion import convert
from minigraph.framework.defaults import get_default_graph
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.stacks import StackEntry
from minigraph.framework.tensor import Operand, Tensor
from minigraph.ops import arrays
from minigraph.ops.autodiff.derivatives import (
    UnconnectedGradients,
    gradients_for,
    seed_gradient,
    source_tensor,
    source_tensors,
    unconnected_policy,
)
from minigraph.ops.autodiff.sums import zeros_like
from minigraph.ops.autodiff.walker import Walker, carries_gradient


class GradientTape:
    """Records the ops that depend on watched tensors, eagerly or in a graph, so that `gradient` can differentiate them.

    Trainable variables are watched when they are used, unless `watch_accessed_variables` is false. Only a `persistent`
    tape can give more than one gradient.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._watches_variables = persistent, watch_accessed_variables
        self._entry: StackEntry[Any] | None = None
        self._is_paused = self._is_spent = False
        self._variables: dict[Any, None] = {}
        self._forget()

    def _forget(self) -> None:
        self._watched: set[Tensor] = set()
        self._ops: set[Operation] = set()
        # An eager tensor does not lead to its op, or one tensor would keep the whole of its history alive.
        self._producers: dict[Tensor, Operation] = {}

    def __enter__(self) -> Self:
        if self._entry is not None:
            raise ValueError("Tape is already recording.")
        self._is_spent = False
        self._entry = hooks.observers.push(self)
        self._entry.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._entry is not None:
            self._entry.__exit__()
            self._entry = None

    @property
    def is_persistent(self) -> bool:
        """Internal."""
        return self._persistent

    def watch(self, tensor: Any) -> None:
        """Makes the tape follow a tensor or a variable, or a nest of them."""
        for each in nest.flatten(tensor):
            if not isinstance(each, Operand):
                raise ValueError(f"Passed in object of type {type(each)}, expected tf.Tensor")
            self._watched.update(source_tensors(each))
            if not isinstance(each, Tensor):
                self._variables[each] = None

    def watched_variables(self) -> tuple[Any, ...]:
        """The variables that the tape follows, in the order in which it met them."""
        return tuple(self._variables)

    def follows(self, tensor: Tensor) -> bool:
        """Internal. Whether an op on this tensor would be recorded."""
        if self._is_paused:
            return False
        if tensor in self._watched or tensor in self._producers:
            return True
        if (variable := tensor.variable) is not None and self._watches_variables and variable.trainable:
            self._watched.add(tensor)
            self._variables[variable] = None
            return True
        if tensor.is_eager:
            return False
        op = tensor.op
        # The read of a ref variable was made with the variable, perhaps before the tape.
        if op.type == "Identity" and op.inputs[0].dtype.is_ref and self.follows(op.inputs[0]):
            self._ops.add(op)
        return op in self._ops

    def observe(self, op: Operation) -> None:
        """Internal."""
        followed = [x for x in op.inputs if self.follows(x)]
        if followed and (op.regions or any(map(carries_gradient, op.outputs))):
            self._ops.add(op)
            if op.graph.executes_eagerly:
                self._producers.update((output, op) for output in op.outputs if output not in op.inputs)

    @contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A context in which this tape records nothing."""
        if self._entry is None:
            raise RuntimeError("Trying to stop recording a tape which is not recording.")
        was_paused, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = was_paused

    def reset(self) -> None:
        """Forgets all that was recorded and watched."""
        self._variables = {}
        self._forget()

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
    ) -> Any:
        """The derivative of the sum of `target`, weighted by `output_gradients`, nested as `sources` are."""
        unconnected = unconnected_policy(unconnected_gradients)
        with self._in_use():
            targets = nest.flatten(target)
            given = [None] * len(targets) if output_gradients is None else nest.flatten(output_gradients)
            if len(given) != len(targets):
                raise ValueError(f"Passed {len(given)} output_gradients for {len(targets)} targets.")
            found = self._backpropagate(targets, given, nest.flatten(sources), unconnected)
        return nest.pack_sequence_as(sources, found)

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        if self._is_spent:
            raise RuntimeError("GradientTape.gradient can only be called once on non-persistent tapes.")
        if not self._persistent:
            self.__exit__()
        yield
        if not self._persistent:
            self._is_spent = True
            self._forget()

    def _backpropagate(
        self, targets: Sequence[Any], given: Sequence[Any], sources: Sequence[Any], unconnected: UnconnectedGradients
    ) -> list[Any]:
        for each in (*targets, *sources):
            if not isinstance(each, Operand):
                raise TypeError(f"A tape differentiates tensors and variables, not {each!r}.")
        with name_scope("gradient_tape"):
            ends = [source_tensor(y) if y.is_eager else convert(y) for y in targets]
            seeds = [
                (end, seed_gradient(convert(y), weight, position))
                for position, (y, end, weight) in enumerate(zip(targets, ends, given))
                if carries_gradient(end)
            ]
            walker = Walker(producers=self._producers if get_default_graph().executes_eagerly else None)

            def backpropagate(starts: list[Tensor]) -> list[Any]:
                followed = [x for x in starts if x in self._watched or x in self._producers or x.op in self._ops]
                by_start = dict(zip(followed, walker.backpropagate(seeds, followed, self._ops.__contains__)))
                return [by_start.get(start) for start in starts]

            found = gradients_for(sources, backpropagate)
            if unconnected is UnconnectedGradients.ZERO:
                return [zeros_like(convert(x)) if each is None else each for x, each in zip(sources, found)]
        return found

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The derivative of each element of `target`, with its axes first. The last two arguments are hints."""
        target = convert(target)

        def weights(index: Tensor) -> Tensor:
            return arrays.reshape(_unit(index, arrays.size(target), target), arrays.shape(target))

        def assemble(rows: Tensor, source: Tensor) -> Tensor:
            whole: Tensor = arrays.reshape(rows, arrays.concat([arrays.shape(target), arrays.shape(source)], 0))
            whole.set_shape(target.shape.concatenate(source.shape))
            return whole

        flat = nest.flatten(sources)
        stacks = self._stacked_gradients(target, flat, arrays.size(target), weights, unconnected_gradients)
        found = [None if rows is None else assemble(rows, convert(x)) for rows, x in zip(stacks, flat)]
        return nest.pack_sequence_as(sources, found)

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor | None:
        """For each `i`, the Jacobian of `target[i]` for `source[i]`, on which alone it must depend."""
        target, value = convert(target), convert(source)
        ranks = [shape.rank for shape in (target.shape, value.shape) if shape.rank is not None]
        if any(rank < 2 for rank in ranks) or not target.shape[:1].is_compatible_with(value.shape[:1]):
            raise ValueError(
                f"Need first dimension of target shape ({target.shape}) and source shape ({value.shape}) to match, "
                "and both to have two dimensions or more."
            )
        shape = arrays.shape(target)
        count = arrays.size(arrays.zeros(shape[1:]))

        def weights(index: Tensor) -> Tensor:
            return arrays.broadcast_to(arrays.reshape(_unit(index, count, target), shape[1:]), shape)

        (rows,) = self._stacked_gradients(target, [source], count, weights, unconnected_gradients)
        if rows is None:
            return None
        inner = arrays.shape(value)[1:]
        by_example = arrays.transpose(
            arrays.reshape(rows, [count, shape[0], arrays.size(arrays.zeros(inner))]), [1, 0, 2]
        )
        whole: Tensor = arrays.reshape(by_example, arrays.concat([shape, inner], 0))
        whole.set_shape(target.shape.concatenate(value.shape[1:]))
        return whole

    def _stacked_gradients(
        self, target: Tensor, sources: list[Any], count: Tensor, weights: Callable[[Tensor], Tensor], unconnected: Any
    ) -> list[Tensor | None]:
        """For each source, its gradients under the weights numbered up to `count`."""
        policy = unconnected_policy(unconnected)
        connected: set[int] = set()

        def add_row(
            index: Tensor, stacks: list[ops.control.TensorArray]
        ) -> tuple[Tensor, list[ops.control.TensorArray]]:
            found = self._backpropagate([target], [weights(index)], sources, policy)
            connected.update(position for position, row in enumerate(found) if row is not None)
            rows = [zeros_like(x) if row is None else convert(row) for x, row in zip(values, found)]
            return index + 1, [stack.write(index, row) for stack, row in zip(stacks, rows)]

        with self._in_use(), nullcontext() if self._entry is None else self.stop_recording():
            values = [convert(x) for x in sources]
            empty = [ops.control.TensorArray(x.dtype, count, element_shape=x.shape) for x in values]
            _, stacks = ops.control.while_loop(lambda index, _: index < count, add_row, (0, empty))
        return [stack.stack() if position in connected else None for position, stack in enumerate(stacks)]


def _unit(index: Tensor, length: Tensor, like: Tensor) -> Tensor:
    return arrays.one_hot(index, length, dtype=like.dtype.base_dtype)
