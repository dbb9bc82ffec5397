"""Helpers for NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

__all__ = ["normalize", "to_categorical"]


def to_categorical(y: Any, num_classes: int | None = None, dtype: Any = "float32") -> Any:
    """One-hot rows for the classes `y`, whose last axis is dropped if its size is 1."""
    classes = np.asarray(y, int)
    if classes.ndim > 1 and classes.shape[-1] == 1:
        classes = classes[..., 0]
    rows = np.zeros((*classes.shape, num_classes or classes.max() + 1), dtype)
    np.put_along_axis(rows, classes[..., None], 1, -1)
    return rows


def normalize(x: Any, axis: int = -1, order: Any = 2) -> Any:
    """`x` divided by its norms, where they are not zero."""
    norms = np.expand_dims(np.atleast_1d(np.linalg.norm(x, order, axis)), axis)
    return x / np.where(norms == 0, 1, norms)
