"""The schedules of `tf.train`, as objects that map a step to a learning rate."""

from __future__ import annotations

import dataclasses
from typing import Any

from minigraph.api.keras._catalog import Catalog, Configured, serialize
from minigraph.api.train import schedules

__all__ = [
    "ExponentialDecay",
    "InverseTimeDecay",
    "LearningRateSchedule",
    "PiecewiseConstantDecay",
    "PolynomialDecay",
    "deserialize",
    "serialize",
]


class LearningRateSchedule(Configured):
    def __call__(self, step: Any) -> Any:
        raise NotImplementedError("A learning rate schedule must override __call__.")


def _rate(schedule: Any, *arguments: Any) -> Any:
    rate = schedule(*arguments)
    return rate() if callable(rate) else rate


@dataclasses.dataclass(eq=False)
class _Decay(LearningRateSchedule):
    initial_learning_rate: Any
    decay_steps: Any
    decay_rate: Any
    staircase: bool = False
    name: str | None = None

    def _by(self, schedule: Any, step: Any) -> Any:
        options = (self.decay_steps, self.decay_rate, self.staircase, self.name)
        return _rate(schedule, self.initial_learning_rate, step, *options)


class ExponentialDecay(_Decay):
    def __call__(self, step: Any) -> Any:
        return self._by(schedules.exponential_decay, step)


class InverseTimeDecay(_Decay):
    def __call__(self, step: Any) -> Any:
        return self._by(schedules.inverse_time_decay, step)


@dataclasses.dataclass(eq=False)
class PolynomialDecay(LearningRateSchedule):
    initial_learning_rate: Any
    decay_steps: Any
    end_learning_rate: Any = 0.0001
    power: Any = 1.0
    cycle: bool = False
    name: str | None = None

    def __call__(self, step: Any) -> Any:
        options = (self.decay_steps, self.end_learning_rate, self.power, self.cycle, self.name)
        return _rate(schedules.polynomial_decay, self.initial_learning_rate, step, *options)


@dataclasses.dataclass(eq=False)
class PiecewiseConstantDecay(LearningRateSchedule):
    boundaries: Any
    values: Any
    name: str | None = None

    def __call__(self, step: Any) -> Any:
        return _rate(schedules.piecewise_constant, step, self.boundaries, self.values, self.name)


deserialize = Catalog("schedule", __name__).deserialize
