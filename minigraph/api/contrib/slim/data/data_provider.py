"""Tensors by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

__all__ = ["DataProvider"]


class DataProvider:
    """Hands out the items of one sample."""

    def __init__(self, items_to_tensors: Mapping[str, Any], num_samples: int) -> None:
        self._items_to_tensors, self._num_samples = items_to_tensors, num_samples

    def get(self, items: Sequence[str]) -> list[Any]:
        """A tensor for each name."""
        if not isinstance(items, list | tuple) or not set(items) <= set(self._items_to_tensors):
            raise ValueError(f"items must be a list of some of {self.list_items()}, but is {items!r}.")
        return [self._items_to_tensors[item] for item in items]

    def list_items(self) -> list[str]:
        """The names that `get` knows."""
        return list(self._items_to_tensors)

    def num_samples(self) -> int:
        """How many samples the data has."""
        return self._num_samples
