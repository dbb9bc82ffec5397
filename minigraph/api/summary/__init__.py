"""Summaries of tensors, and the event files in which TensorBoard finds them."""

from minigraph.api.summary.building import audio, histogram, image, merge, merge_all, scalar, tensor_summary, text
from minigraph.api.summary.writer import FileWriter, FileWriterCache
from minigraph.formats.protos import Event, SessionLog, Summary, SummaryDescription, TaggedRunMetadata

__all__ = [
    "Event",
    "FileWriter",
    "FileWriterCache",
    "SessionLog",
    "Summary",
    "SummaryDescription",
    "TaggedRunMetadata",
    "audio",
    "histogram",
    "image",
    "merge",
    "merge_all",
    "scalar",
    "tensor_summary",
    "text",
]
