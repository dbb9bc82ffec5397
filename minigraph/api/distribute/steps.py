"""Steps of training under a strategy, and running many of them."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from minigraph.framework import control_dependencies, convert_to_tensor, errors, executing_eagerly, nest, replicas
from minigraph.ops import basic, control, state


class MultiStepContext:
    """Where the function of a repeated step leaves its results. `run_op` runs all the steps."""

    def __init__(self, strategy: Any) -> None:
        self._strategy = strategy
        self.run_op: Any = None
        self.last_step_outputs: dict[str, Any] = {}
        self.non_tensor_outputs: dict[str, Any] = {}

    def set_last_step_output(self, name: str, output: Any, reduce_op: Any = None) -> None:
        """Hands out the value that `output` has in the last step. In a graph it needs an initial loop value."""
        if (replica := replicas.current_replica()) is not None:
            replica.merge_call(lambda _, parts: self.set_last_step_output(name, parts, reduce_op), (output,))
        else:
            self.last_step_outputs[name] = output if reduce_op is None else self._strategy.reduce(reduce_op, output)

    def set_non_tensor_output(self, name: str, output: Any) -> None:
        """Hands out any Python value."""
        if (replica := replicas.current_replica()) is not None:
            local = self._strategy.experimental_local_results
            replica.merge_call(lambda _, parts: self.set_non_tensor_output(name, local(parts)), (output,))
        else:
            self.non_tensor_outputs[name] = output


def run_steps(
    strategy: Any, fn: Callable[..., Any], iterator: Any, iterations: Any, initial: Mapping[str, Any]
) -> MultiStepContext:
    context = MultiStepContext(strategy)

    def step() -> Any:
        return strategy.group(fn(context, iterator.get_next()))

    if executing_eagerly() or (isinstance(iterations, int) and iterations == 1):
        for _ in range(int(iterations)):
            context.run_op = step()
        return context

    def body(count: Any, *_: Any) -> list[Any]:
        done = step()
        if context.last_step_outputs.keys() != initial.keys():
            raise ValueError(f"initial_loop_values must have the names {sorted(context.last_step_outputs)}.")
        with control_dependencies([done]):
            return [count + 1, *map(basic.identity, nest.flatten(context.last_step_outputs, expand_composites=True))]

    start = [0, *map(convert_to_tensor, nest.flatten(initial, expand_composites=True))]
    finals = control.while_loop(lambda count, *_: count < iterations, body, start, return_same_structure=True)
    context.run_op = basic.group(finals)
    context.last_step_outputs = nest.pack_sequence_as(context.last_step_outputs, finals[1:], expand_composites=True)
    return context


class StandardSingleLossStep:
    """Calling it minimizes `loss_fn(context, inputs)` on the next `iterations_per_step` elements of a dataset."""

    def __init__(
        self,
        dataset_fn: Callable[[], Any],
        loss_fn: Callable[..., Any],
        optimizer: Any,
        distribution: Any,
        iterations_per_step: int = 1,
    ) -> None:
        self.distribution = distribution
        self._iterator = distribution.make_input_fn_iterator(lambda _: dataset_fn())
        self._loss_fn, self._optimizer, self._iterations = loss_fn, optimizer, iterations_per_step

    def initialize(self) -> Any:
        """What starts the dataset from its beginning."""
        return self._iterator.initialize()

    def __call__(self) -> Any:
        def minimize(context: MultiStepContext, inputs: Any) -> Any:
            return self._optimizer.minimize(lambda: self._loss_fn(context, inputs))

        def step(context: MultiStepContext, inputs: Any) -> Any:
            return self.distribution.run(minimize, (context, inputs))

        return self.distribution.extended.experimental_run_steps_on_iterator(
            step, self._iterator, self._iterations
        ).run_op


class Monitor:
    """Runs a step again and again. In a graph it needs a session, and initializes the input and the variables there."""

    def __init__(self, step_callable: Any, session: Any = None) -> None:
        if executing_eagerly():
            if session is not None:
                raise ValueError("Should not provide a `session` in Eager mode.")
            self._run_step = step_callable
            return
        if session is None:
            raise ValueError("Should provide a `session` in Graph mode.")
        session.run(step_callable.initialize())
        self._run_step = session.make_callable(step_callable())
        session.run(state.global_variables_initializer())

    def run_steps(self, num_steps: int | None = None) -> None:
        """Stops early, or without `num_steps` only, when the input ends."""
        with contextlib.suppress(errors.OutOfRangeError):
            for _ in itertools.count() if num_steps is None else range(num_steps):
                self._run_step()
