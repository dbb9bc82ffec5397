"""The sequence of passes that turns a step's graph into native code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from minigraph.passes.base import GraphPass, Pass, ProgramPass
from minigraph.passes.batch_sums import BatchSums
from minigraph.passes.emit import Emit
from minigraph.passes.fuse import Fuse
from minigraph.passes.hoist import Hoist, PackOperands
from minigraph.passes.insert_ema import InsertEma
from minigraph.passes.lower import Lower
from minigraph.passes.memory import PlanMemory
from minigraph.passes.name import Name
from minigraph.passes.order import Order
from minigraph.passes.overlap import OverlapDevices
from minigraph.passes.place import Place
from minigraph.passes.prune import Prune
from minigraph.passes.sharding import AssignMesh, MapDevices, Partition, PropagateShardings
from minigraph.passes.simplify import Simplify

_STAGES = (GraphPass, Lower, ProgramPass, Emit)
_DEFAULT = (
    Prune(),
    InsertEma(),
    Place(),
    Name(),
    Order(),
    AssignMesh(),
    Lower(),
    Simplify(),
    PropagateShardings(),
    Partition(),
    MapDevices(),
    Hoist(),
    BatchSums(),
    Fuse(),
    PackOperands(),
    OverlapDevices(),
    PlanMemory(),
    Emit(),
)


@dataclass(frozen=True, init=False)
class Pipeline:
    """Graph passes, `lower`, program passes, and last `emit`. Without `emit`, steps run on the NumPy evaluator.

    A pipeline never changes; its methods return new ones.
    """

    passes: tuple[Pass, ...]

    def __init__(self, passes: Iterable[Pass]) -> None:
        object.__setattr__(self, "passes", tuple(passes))
        stages = [_stage(each) for each in self.passes]
        for earlier, later, stage, next_stage in zip(self.passes, self.passes[1:], stages, stages[1:]):
            if stage > next_stage or (stage == next_stage and not isinstance(later, GraphPass | ProgramPass)):
                raise ValueError(f"The pass '{later.name}' cannot come after '{earlier.name}'.")
        missing = [each.name for each in _DEFAULT if each.is_required and each.name not in self.names]
        if missing:
            raise ValueError(f"A step would mean something else without: {', '.join(missing)}.")

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.passes]

    def __iter__(self) -> Iterator[Pass]:
        return iter(self.passes)

    def _position(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(f"The pipeline has no pass '{name}'. It has: {', '.join(self.names)}.")
        return self.names.index(name)

    def _spliced(self, start: int, stop: int, *new: Pass) -> Pipeline:
        return Pipeline([*self.passes[:start], *new, *self.passes[stop:]])

    def without(self, *names: str) -> Pipeline:
        for name in names:
            self._position(name)
        return Pipeline(each for each in self.passes if each.name not in names)

    def insert_before(self, name: str, new: Pass) -> Pipeline:
        return self._spliced(self._position(name), self._position(name), new)

    def insert_after(self, name: str, new: Pass) -> Pipeline:
        return self._spliced(self._position(name) + 1, self._position(name) + 1, new)

    def replace(self, name: str, new: Pass) -> Pipeline:
        return self._spliced(self._position(name), self._position(name) + 1, new)


def _stage(candidate: object) -> int:
    for stage, kind in enumerate(_STAGES):
        if isinstance(candidate, kind):
            return stage
    raise TypeError(f"Expected an instance of GraphPass or ProgramPass, not {candidate!r}.")


def default_pipeline() -> Pipeline:
    """What a session uses unless it is given `passes`."""
    return Pipeline(_DEFAULT)


def reference_pipeline() -> Pipeline:
    """Optimizes nothing and generates no code: each step runs on the NumPy evaluator."""
    return Pipeline(each for each in _DEFAULT if isinstance(each, GraphPass | Lower))
