"""Reads the tables of TensorFlow's names that lie in this folder."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from importlib import resources


def _rows(file_name: str) -> Iterator[tuple[str, list[str]]]:
    for line in resources.files(__package__).joinpath(file_name).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            heading, *words = line.split()
            yield heading.removesuffix(":"), words


@functools.cache
def public_names() -> dict[str, list[str]]:
    """The names of TensorFlow 1.15 by namespace, such as `tf.nn`."""
    return dict(_rows("public_names.txt"))


@functools.cache
def inner_modules() -> dict[str, list[str]]:
    """The entries of each module that minigraph has under no public name, such as `tensorflow.python.ops.math_ops`."""
    entries: dict[str, list[str]] = {}
    for heading, words in (*_rows("inner_names.txt"), *_rows("private_names.txt")):
        name = f"tensorflow.{heading}".removesuffix(".")
        entries.setdefault(name, []).extend(words)
        while name := name.rpartition(".")[0]:
            entries.setdefault(name, [])
    return entries
