"""Lets an optimizer outside the graph, such as SciPy's L-BFGS-B, move a graph's variables."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.api import logging
from minigraph.api.train.slots import is_resource
from minigraph.framework import Tensor, convert_to_tensor, get_default_session
from minigraph.ops import arrays, autodiff, basic, state

Vector = NDArray[Any]


def _joined(tensors: Sequence[Any]) -> Any:
    flat = [arrays.reshape(tensor, [-1]) for tensor in tensors]
    return flat[0] if len(flat) == 1 else arrays.concat(flat, 0)


class ExternalOptimizerInterface:
    """Presents `loss` as a function of one vector, which holds all of `var_list`. A subclass writes `_minimize`.

    `equalities` must end as zero and `inequalities` as no less. `var_to_bounds` maps variables to `(low, high)`.
    """

    def __init__(
        self,
        loss: Any,
        var_list: Sequence[Any] | None = None,
        equalities: Sequence[Any] | None = None,
        inequalities: Sequence[Any] | None = None,
        var_to_bounds: Mapping[Any, tuple[Any, Any]] | None = None,
        **optimizer_kwargs: Any,
    ) -> None:
        self._loss, self._equalities, self._inequalities = loss, equalities or [], inequalities or []
        self._vars = list(state.trainable_variables() if var_list is None else var_list)
        if not self._vars:
            raise ValueError("There are no variables to optimize.")
        self.optimizer_kwargs = optimizer_kwargs
        self._shapes = [variable.shape.as_list() for variable in self._vars]
        ends = list(itertools.accumulate((variable.shape.num_elements() for variable in self._vars), initial=0))
        self._packing_slices = [slice(*pair) for pair in itertools.pairwise(ends)]
        self._packed_bounds = None if var_to_bounds is None else self._bounds(var_to_bounds)
        self._update_placeholders = [basic.placeholder(variable.dtype.base_dtype) for variable in self._vars]
        self._var_updates = [variable.assign(new) for variable, new in zip(self._vars, self._update_placeholders)]
        # Each use of a resource variable is a read of its own, which no feed reaches.
        self._can_feed = not any(map(is_resource, self._vars))
        self._packed_var = _joined(self._vars)
        self._packed_loss_grad = self._gradient(loss)
        self._packed_equality_grads = [self._gradient(each) for each in self._equalities]
        self._packed_inequality_grads = [self._gradient(each) for each in self._inequalities]

    def _bounds(self, var_to_bounds: Mapping[Any, tuple[Any, Any]]) -> list[tuple[float, float]]:
        pairs: list[tuple[float, float]] = []
        for variable, shape in zip(self._vars, self._shapes):
            low, high = var_to_bounds.get(variable, (-np.inf, np.inf))
            pairs += zip(np.broadcast_to(low, shape).flat, np.broadcast_to(high, shape).flat)
        return pairs

    def _gradient(self, target: Any) -> Tensor:
        found = zip(self._vars, autodiff.gradients(target, self._vars))
        joined: Tensor = _joined([arrays.zeros_like(x) if dx is None else convert_to_tensor(dx) for x, dx in found])
        return joined

    def _unpacked(self, vector: Vector) -> list[Vector]:
        return [vector[part].reshape(shape) for part, shape in zip(self._packing_slices, self._shapes)]

    def _assign(self, vector: Vector, session: Any, **run_kwargs: Any) -> None:
        session.run(self._var_updates, dict(zip(self._update_placeholders, self._unpacked(vector))), **run_kwargs)

    def _feeds_for(self, vector: Vector, session: Any) -> dict[Any, Vector]:
        if self._can_feed:
            return dict(zip(self._vars, self._unpacked(vector)))
        self._assign(vector, session)
        return {}

    def minimize(
        self,
        session: Any = None,
        feed_dict: Mapping[Any, Any] | None = None,
        fetches: Sequence[Any] | None = None,
        step_callback: Callable[[Vector], Any] | None = None,
        loss_callback: Callable[..., Any] | None = None,
        **run_kwargs: Any,
    ) -> None:
        """Runs the optimizer to its end, and leaves the variables at its result.

        `loss_callback` gets the values of `fetches` at each evaluation, and `step_callback` the vector at each step.
        """
        session = session or get_default_session()
        if session is None:
            raise ValueError("minimize needs a session: pass one, or call it within `with session.as_default()`.")

        def evaluator(tensors: list[Any], callback: Callable[..., Any] | None = None) -> Callable[[Vector], Any]:
            wanted = [*tensors, *(fetches or ())]

            def evaluate(vector: Vector) -> Any:
                values = session.run(wanted, {**self._feeds_for(vector, session), **(feed_dict or {})})
                if callback is not None:
                    callback(*values[len(tensors) :])
                return values[: len(tensors)]

            return evaluate

        best = self._minimize(
            initial_val=session.run(self._packed_var),
            loss_grad_func=evaluator([self._loss, self._packed_loss_grad], loss_callback),
            equality_funcs=[evaluator([each]) for each in self._equalities],
            equality_grad_funcs=[evaluator([each]) for each in self._packed_equality_grads],
            inequality_funcs=[evaluator([each]) for each in self._inequalities],
            inequality_grad_funcs=[evaluator([each]) for each in self._packed_inequality_grads],
            packed_bounds=self._packed_bounds,
            step_callback=step_callback or (lambda vector: None),
            optimizer_kwargs=self.optimizer_kwargs,
        )
        self._assign(best, session, **run_kwargs)

    def _minimize(self, **problem: Any) -> Vector:
        """Returns the best vector. Each function of the problem maps a vector to a list of values."""
        raise NotImplementedError("A subclass of ExternalOptimizerInterface must write _minimize.")


class ScipyOptimizerInterface(ExternalOptimizerInterface):
    """Minimizes with `scipy.optimize.minimize`, which gets the further keywords. The default method is L-BFGS-B."""

    def _minimize(self, **problem: Any) -> Vector:
        try:
            from scipy import optimize
        except ImportError:
            raise ImportError("ScipyOptimizerInterface needs SciPy: pip install scipy") from None

        def loss_and_gradient(vector: Vector) -> tuple[Any, Vector]:
            loss, gradient = problem["loss_grad_func"](vector)
            return np.asarray(loss, np.float64)[()], gradient.astype(np.float64)

        def as_doubles(function: Callable[[Vector], Any]) -> Callable[[Vector], Vector]:
            return lambda vector: np.asarray(function(vector)[0], np.float64)

        constraints = [
            {"type": kind, "fun": as_doubles(function), "jac": as_doubles(gradient)}
            for kind, name in (("eq", "equality"), ("ineq", "inequality"))
            for function, gradient in zip(problem[f"{name}_funcs"], problem[f"{name}_grad_funcs"])
        ]
        fixed = {"jac": True, "callback": problem["step_callback"], "constraints": constraints}
        fixed["bounds"] = problem["packed_bounds"]
        for name in fixed.keys() & problem["optimizer_kwargs"].keys():
            advice = " Use var_to_bounds." if name == "bounds" else ""
            raise ValueError(f"The keyword {name!r} is set automatically, and cannot be given.{advice}")
        # SciPy now works in the type of the first vector, and then worked in doubles.
        start = problem["initial_val"].astype(np.float64)
        keywords = {"method": "L-BFGS-B", **problem["optimizer_kwargs"], **fixed}
        result = optimize.minimize(loss_and_gradient, start, **keywords)
        logging.info(
            "Optimization ended at the loss %s after %s evaluations: %s", result.fun, result.nfev, result.message
        )
        best: Vector = result.x
        return best
