"""Lookup tables."""

from minigraph.api.lookup import experimental
from minigraph.api.lookup.initializers import KeyValueTensorInitializer, TextFileIndex, TextFileInitializer
from minigraph.api.lookup.tables import StaticHashTable, StaticVocabularyTable

__all__ = [
    "KeyValueTensorInitializer",
    "StaticHashTable",
    "StaticVocabularyTable",
    "TextFileIndex",
    "TextFileInitializer",
    "experimental",
]
