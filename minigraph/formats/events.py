"""Event files: record files of `Event`s, which TensorBoard reads."""

from __future__ import annotations

import os
import platform
import threading
import time
from collections.abc import Iterator
from typing import Any

from minigraph.formats import files, protos
from minigraph.formats.files import local_path
from minigraph.formats.records import TFRecordWriter, tf_record_iterator


class EventFile:
    """A new event file in `directory`. Each event reaches the system at once, so a killed process loses none."""

    def __init__(self, directory: str, suffix: str = "", stem: str = "events") -> None:
        directory = local_path(directory)
        with files.accessing(directory):
            os.makedirs(directory or os.curdir, exist_ok=True)
            self.path = _claim_path(directory, stem, suffix)
        self._records = TFRecordWriter(self.path)
        self._lock = threading.Lock()
        self.write(protos.Event(wall_time=time.time(), file_version="brain.Event:2"))

    def write(self, event: Any) -> None:
        with self._lock:
            self._records.write(event.SerializeToString())
            self._records.flush()

    def close(self) -> None:
        with self._lock:
            self._records.close()


def _claim_path(directory: str, stem: str, suffix: str) -> str:
    """TensorBoard reads files in the order of their names, so one whose name is taken moves on by a second."""
    seconds = int(time.time())
    while True:
        path = os.path.join(directory, f"{stem}.out.tfevents.{seconds:010d}.{platform.node()}{suffix}")
        try:
            with open(path, "xb"):
                return path
        except FileExistsError:
            seconds += 1


def summary_iterator(path: files.Path) -> Iterator[Any]:
    """Yields the `Event`s of an event file."""
    with files.reading(os.fsdecode(path)):
        yield from map(protos.Event.FromString, tf_record_iterator(path))
