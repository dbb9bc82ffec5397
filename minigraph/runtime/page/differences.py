"""Lines up the text before a pass with the text after it."""

from __future__ import annotations

import bisect
import difflib
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_NUMBERED_VALUE = re.compile(r"%\d+\b")
_ANNOTATION = re.compile(r" @\w+ \d+|@\w+")
_MOST_COMPARISONS = 40_000


class Run(NamedTuple):
    """Some lines on each side. They are the `same`, `edited` one by one, or `replaced` by others or by none."""

    kind: str
    before: int
    after: int


def _identity(line: str) -> str:
    """What stays of a line when a pass only edits it: the name of an op, or a node without its places."""
    name, is_assignment, _ = line.strip().partition(" = ")
    return name if is_assignment and name[0] not in "%$" and " " not in name else _ANNOTATION.sub("", line)


def _anchors(before: Sequence[str], after: Sequence[str]) -> list[tuple[int, int]]:
    """The longest sequence of lines that each side has once, and in the same order."""
    counts = Counter(before), Counter(after)
    positions = {line: j for j, line in enumerate(after) if counts[0][line] == counts[1][line] == 1}
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    sources = {positions[line]: i for i, line in enumerate(before) if line in positions}
    for j in sources:
        length = bisect.bisect(ends, j)
        previous[j] = ends[length - 1] if length else None
        ends[length : length + 1] = [j]
    chain, last = [], ends[-1] if ends else None
    while last is not None:
        chain.append((sources[last], last))
        last = previous[last]
    return chain[::-1]


def _matches(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[int, int]]:
    """`difflib` is quadratic, so it gets only the short gaps between anchors."""
    anchors = [(-1, -1), *_anchors(before, after), (len(before), len(after))]
    for (i, j), (next_i, next_j) in itertools.pairwise(anchors):
        left, right = before[i + 1 : next_i], after[j + 1 : next_j]
        if left == right:
            yield from zip(range(i + 1, next_i), range(j + 1, next_j))
        elif 0 < len(left) * len(right) <= _MOST_COMPARISONS:
            for a, b, count in difflib.SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks():
                yield from ((i + 1 + a + k, j + 1 + b + k) for k in range(count))
        yield next_i, next_j


def compare(before: str, after: str) -> list[Run]:
    """A value that only got another number is no difference."""
    if before == after:
        return [Run("same", lines := before.count("\n") + 1, lines)]
    old, new = (_NUMBERED_VALUE.sub("%", text).split("\n") for text in (before, after))
    runs, done = [], (0, 0)
    for i, j in _matches([*map(_identity, old)], [*map(_identity, new)]):
        if (i, j) != done:
            runs.append(Run("replaced", i - done[0], j - done[1]))
        if i < len(old):
            kind = "same" if old[i] == new[j] else "edited"
            count = runs.pop().before + 1 if runs and runs[-1].kind == kind else 1
            runs.append(Run(kind, count, count))
        done = i + 1, j + 1
    return runs
