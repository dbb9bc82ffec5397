"""Seeds for samplers that need several."""

from __future__ import annotations

import hashlib
from typing import Any


class SeedStream:
    """Each call gives a new seed that follows from `seed` and `salt`, or None if `seed` is None."""

    def __init__(self, seed: Any, salt: Any) -> None:
        self.original_seed: Any = seed.original_seed if isinstance(seed, SeedStream) else seed
        self.salt, self._calls = salt, 0

    def __call__(self) -> int | None:
        self._calls += 1
        if self.original_seed is None:
            return None
        return int(hashlib.sha512(str((self.original_seed, self._calls, self.salt)).encode()).hexdigest(), 16)
