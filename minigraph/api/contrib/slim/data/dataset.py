"""The description of a data set."""

from __future__ import annotations

from typing import Any

__all__ = ["Dataset"]


class Dataset:
    """Files, the class of their reader and a decoder. Each argument becomes an attribute."""

    def __init__(
        self, data_sources: Any, reader: Any, decoder: Any, num_samples: int, items_to_descriptions: Any, **kwargs: Any
    ) -> None:
        self.data_sources, self.reader, self.decoder = data_sources, reader, decoder
        self.num_samples, self.items_to_descriptions = num_samples, items_to_descriptions
        vars(self).update(kwargs)
