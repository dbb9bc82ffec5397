"""Tables that steps can change."""

from minigraph.api.lookup.dense import DenseHashTable

__all__ = ["DenseHashTable"]
