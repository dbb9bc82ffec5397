"""Summaries of tensors, and the event files in which TensorBoard finds them."""

from minigraph.api.summary.building import audio, histogram, image, merge, merge_all, scalar, tensor_summary, text
from minigraph.api.summary.described import all_v2_summary_ops, get_summary_description, initialize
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
    "all_v2_summary_ops",
    "audio",
    "get_summary_description",
    "histogram",
    "image",
    "initialize",
    "merge",
    "merge_all",
    "scalar",
    "tensor_summary",
    "text",
]
