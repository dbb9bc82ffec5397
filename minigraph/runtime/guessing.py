"""Runs a step that was lowered for guesses (see `ops.core.guesses`) until they are right, calling Python only once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minigraph.ir.prim import StepFailure
from minigraph.ops.core.guesses import WRONG_GUESS, Guess, Guesses, rank_key
from minigraph.passes import GraphOp
from minigraph.runtime.storage import Claim


class Replay:
    """The results of host calls, by op and in order, so that a step can run again without the calls."""

    def __init__(self) -> None:
        self._results: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
        self._calls: defaultdict[str, int] = defaultdict(int)

    def _next_results(self, name: str, compute: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        made, number = self._results[name], self._calls[name]
        if number == len(made):
            made.append(compute())
        self._calls[name] += 1
        return made[number]


class Journal(Replay):
    """One run of a step, which may take several attempts. An attempt that a wrong guess ends changes no variable."""

    def __init__(self) -> None:
        super().__init__()
        self.guesses: dict[str, Guess] = {}
        """Those of the current attempt, or once that has failed, those for the next."""
        self._refuted: list[Guesses] = []

    def begin(self, claim: Claim, guesses: Guesses) -> GuessingClaim:
        """The claim for an attempt with a step that was lowered for these guesses."""
        self.guesses = dict(guesses)
        self._calls.clear()
        return GuessingClaim(claim.uses, claim.writes, journal=self)

    def call(self, op: GraphOp, compute: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        """The results of the op's next host call, which an earlier attempt may have made already."""
        results = self._next_results(op.name, compute)
        ranks = {rank_key(op.name, position): np.ndim(result) for position, result in enumerate(results)}
        wrong = [f"{key} {rank}" for key, rank in ranks.items() if self.guesses.get(key, (rank,)) != (rank,)]
        if wrong:
            raise StepFailure(WRONG_GUESS, "\n".join(wrong), op.origin or (op.name,))
        return results

    def correct(self, failure: StepFailure) -> None:
        """Prepares the next attempt if a wrong guess caused `failure`, and otherwise raises it."""
        if failure.error != WRONG_GUESS:
            raise failure
        self._refuted.append(dict(self.guesses))
        for key, *numbers in map(str.split, failure.message.splitlines()):
            self.guesses[key] = tuple(map(int, numbers))
        if self.guesses in self._refuted:
            message = "Cannot compile this step: a rank or an axis changes from one iteration of a loop to the next."
            raise StepFailure("UnimplementedError", message, failure.origin) from None


@dataclass(frozen=True, eq=False, slots=True)
class GuessingClaim(Claim):
    """Takes the journal to the attempt's host calls."""

    journal: Journal = field(kw_only=True)
