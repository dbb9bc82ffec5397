"""What turns a record into named tensors."""

from __future__ import annotations

import abc
from typing import Any

__all__ = ["DataDecoder"]


class DataDecoder(abc.ABC):
    """The base of decoders."""

    @abc.abstractmethod
    def decode(self, data: Any, items: Any) -> list[Any]:
        """A tensor for each of the names in `items`."""

    @abc.abstractmethod
    def list_items(self) -> list[str]:
        """The names that `decode` knows."""
