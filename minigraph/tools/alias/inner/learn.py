"""What text classifiers borrow from `contrib.learn`. The attributes have the names that TensorFlow's pickles hold."""

from __future__ import annotations

import collections
import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["CategoricalVocabulary", "VocabularyProcessor", "tokenizer"]

_ACRONYM, _PART_OF_A_NAME, _WORD = r"[A-Z][A-Z]+(?![a-z])", r"[A-Z][a-z]+(?=[A-Z])", r"[\w'-]+"
_TOKEN = re.compile("|".join([_ACRONYM, _PART_OF_A_NAME, _WORD]))


class ModeKeys:
    """Programs use these to tell their own models what to build."""

    TRAIN, EVAL, INFER = "train", "eval", "infer"


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    """The words of each document."""
    return (_TOKEN.findall(document) for document in iterator)


class CategoricalVocabulary:
    """Numbers categories from 1. Once it is frozen, new ones get 0."""

    def __init__(self, unknown_token: Any = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._support_reverse, self._freeze = unknown_token, support_reverse, False
        self._freq: dict[Any, int] = collections.defaultdict(int)
        self._renumber([])

    def _renumber(self, categories: list[Any]) -> None:
        self._reverse_mapping = [self._unknown_token, *categories]
        self._mapping = {category: number for number, category in enumerate(self._reverse_mapping)}

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Any) -> int:
        if category not in self._mapping and not self._freeze:
            self._mapping[category] = len(self._mapping)
            self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] += count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keeps the categories whose counts lie strictly between the bounds, and numbers the commonest first."""
        ranked = sorted(self._freq, key=lambda each: (-self._freq[each], isinstance(each, str), each))
        ceiling = max_frequency if max_frequency > 0 else np.inf
        self._renumber([each for each in ranked if min_frequency < self._freq[each] < ceiling])
        self._freq = collections.defaultdict(int, {each: self._freq[each] for each in self._reverse_mapping[1:]})

    def reverse(self, class_id: int) -> Any:
        if not self._support_reverse:
            raise ValueError("This vocabulary was made with support_reverse=False.")
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    """Turns documents into rows of word numbers, cut or padded with 0 to one length."""

    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: CategoricalVocabulary | None = None,
        tokenizer_fn: Callable[[Iterable[Any]], Iterable[Any]] | None = None,
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_, self._tokenizer = vocabulary or CategoricalVocabulary(), tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[Any], unused_y: Any = None) -> VocabularyProcessor:
        for words in self._tokenizer(raw_documents):
            for word in words:
                self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def transform(self, raw_documents: Iterable[Any]) -> Iterator[NDArray[np.int64]]:
        for words in self._tokenizer(raw_documents):
            row = np.zeros(self.max_document_length, np.int64)
            for place, word in zip(range(len(row)), words):
                row[place] = self.vocabulary_.get(word)
            yield row

    def fit_transform(self, raw_documents: Iterable[Any], unused_y: Any = None) -> Iterator[NDArray[np.int64]]:
        return self.fit(raw_documents).transform(raw_documents)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, numbers)) for numbers in documents)

    def save(self, filename: str) -> None:
        Path(filename).write_bytes(pickle.dumps(self))

    @classmethod
    def restore(cls, filename: str) -> Any:
        """The file is a pickle, which can run code: restore only files that you trust."""
        return pickle.loads(Path(filename).read_bytes())
