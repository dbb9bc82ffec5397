"""The writer of event files that TensorFlow's native library offered."""

from __future__ import annotations

import os
from typing import Any

from minigraph.formats.events import EventFile


class EventsWriter:
    """Writes the file `PREFIX.out.tfevents.TIME.HOST`, which it opens when it is first used."""

    def __init__(self, file_prefix: str | bytes) -> None:
        self._folder, self._stem = os.path.split(os.fsdecode(file_prefix))
        self._file: EventFile | None = None

    def _opened(self, suffix: str = "") -> EventFile:
        self._file = self._file or EventFile(self._folder, suffix, self._stem)
        return self._file

    def InitWithSuffix(self, suffix: str | bytes) -> None:
        self._opened(os.fsdecode(suffix))

    def FileName(self) -> bytes:
        return os.fsencode(self._opened().path)

    def WriteEvent(self, event: Any) -> None:
        if getattr(getattr(event, "DESCRIPTOR", None), "name", None) != "Event":
            raise TypeError(f"Expected an event_pb2.Event proto, but got {type(event)}")
        self._opened().write(event)

    def Flush(self) -> None:
        """Each event is already written."""

    def Close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file = None
