"""Seeds that follow from another."""

from __future__ import annotations

import hashlib


def other_seed(seed: int | None, salt: str) -> int | None:
    """A seed for a second op, whose numbers must not repeat those of the first. It is the one TensorFlow takes."""
    if seed is None:
        return None
    return int(hashlib.md5(f"{seed}{salt}".encode(), usedforsecurity=False).hexdigest()[:8], 16) % 2**31
