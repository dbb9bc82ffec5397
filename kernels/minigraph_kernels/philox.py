"""The Philox-4x32-10 generator of Salmon, Moraes, Dror and Shaw (2011): its constants and its reference form."""

from __future__ import annotations

import numpy as np
import numpy.typing as npt

ROUNDS = 10
MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
KEY_STEPS = (0x9E3779B9, 0xBB67AE85)

_WORD = 0xFFFFFFFF
_BATCH = 8192  # Small enough for the temporaries to stay in cache.


def blocks(state: npt.NDArray[np.uint64], count: int, stride: int) -> npt.NDArray[np.uint32]:
    """Four random words for each of `count` counters. `state` is the key and the two halves of the first counter."""
    key, first_low, high = map(int, state)
    low = np.arange(count, dtype=np.uint64) * np.uint64(stride) + np.uint64(first_low)
    result = np.empty((len(low), 4), np.uint32)
    for start in range(0, len(low), _BATCH):
        batch = low[start : start + _BATCH]
        words = [batch & _WORD, batch >> 32, np.full_like(batch, high & _WORD), np.full_like(batch, high >> 32)]
        keys = [key & _WORD, key >> 32]
        for _ in range(ROUNDS):
            first, second = words[0] * MULTIPLIERS[0], words[2] * MULTIPLIERS[1]
            words = [second >> 32 ^ words[1] ^ keys[0], second & _WORD, first >> 32 ^ words[3] ^ keys[1], first & _WORD]
            keys = [(part + step) & _WORD for part, step in zip(keys, KEY_STEPS)]
        result[start : start + _BATCH] = np.stack(words, axis=1)
    return result
