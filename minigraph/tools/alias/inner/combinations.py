"""Runs a test once for each combination of some arguments."""

from __future__ import annotations

import functools
import inspect
import itertools
import re
from collections.abc import Callable
from typing import Any

from absl.testing import parameterized

import minigraph as tf

__all__ = ["NamedDistribution", "NamedObject", "combine", "generate", "times"]

Combination = dict[str, Any]


class NamedObject:
    """Stands for `obj`, and gives tests a readable name."""

    def __init__(self, name: str, obj: Any) -> None:
        self._name, self._obj = name, obj

    def __getattr__(self, name: str) -> Any:
        return getattr(self._obj, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._obj(*args, **kwargs)

    def __iter__(self) -> Any:
        return iter(self._obj)

    def __repr__(self) -> str:
        return self._name


class NamedDistribution:
    """Stands for the strategy that `distribution_fn` makes when a test runs."""

    def __init__(
        self, name: str, distribution_fn: Any, required_gpus: int | None = None, required_tpu: bool = False
    ) -> None:
        self._name, self._make = name, distribution_fn
        self.required_gpus, self.required_tpu = required_gpus, required_tpu

    @property
    def strategy(self) -> Any:
        return self._make()

    def __repr__(self) -> str:
        return self._name


def times(*combined: list[Combination]) -> list[Combination]:
    """Each way to join one combination from each list."""
    joined = []
    for parts in itertools.product(*combined):
        joined.append({name: value for part in parts for name, value in part.items()})
        if len(joined[-1]) < sum(map(len, parts)):
            raise ValueError(f"Keys need to not overlap: {[list(part) for part in parts]}")
    return joined


def combine(**kwargs: Any) -> list[Combination]:
    """Each choice of one value for each keyword. A value that is not a list is the only choice."""
    choices = {name: values if isinstance(values, list) else [values] for name, values in sorted(kwargs.items())}
    return times(*([{name: value} for value in values] for name, values in choices.items()))


def _in_its_mode(test: Callable[..., Any]) -> Callable[..., Any]:
    takes = inspect.signature(test).parameters

    @functools.wraps(test)
    def run(self: Any, **arguments: Any) -> None:
        named = {name: each for name, each in arguments.items() if isinstance(each, NamedDistribution)}
        demands = [arguments, *map(vars, named.values())]
        needs_accelerator = any(each.get("required_gpus") or each.get("required_tpu") for each in demands)
        if needs_accelerator or arguments.get("tf_api_version", 1) != 1:
            self.skipTest("The test needs an accelerator or TensorFlow 2.")
        own = ("mode", "required_gpus", "required_tpu", "tf_api_version")
        with tf.eager_mode() if arguments.get("mode") == "eager" else tf.Graph().as_default():
            arguments.update({name: each.strategy for name, each in named.items()})
            test(self, **{name: value for name, value in arguments.items() if name in takes or name not in own})

    return run


def generate(combinations: list[Combination], test_combinations: Any = ()) -> Callable[[Any], Any]:
    """Decorates a `parameterized.TestCase` or one test. The argument `mode`, "graph" or "eager", sets the mode."""

    def title(combination: Combination) -> str:
        words = (re.sub(r"[\W_]", "", str(word)) for pair in combination.items() for word in pair)
        return "_".join(["_test", *words])

    named = [{**each, "testcase_name": title(each)} for each in combinations]
    multiply = parameterized.named_parameters(*named)  # type: ignore[no-untyped-call]

    def decorate(test: Any) -> Any:
        if not isinstance(test, type):
            return multiply(_in_its_mode(test))
        for name, member in list(vars(test).items()):
            if name.startswith("test") and inspect.isfunction(member):
                setattr(test, name, _in_its_mode(member))
        return multiply(test)

    return decorate
