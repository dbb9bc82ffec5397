"""Tells TensorBoard's projector which variables of a checkpoint are embeddings."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from minigraph.formats.protos import EmbeddingInfo, ProjectorConfig, SpriteMetadata

__all__ = ["EmbeddingInfo", "ProjectorConfig", "SpriteMetadata", "visualize_embeddings"]


def visualize_embeddings(summary_writer: Any, config: Any) -> None:
    """Writes a `ProjectorConfig` into the writer's folder."""
    Path(summary_writer.get_logdir(), "projector_config.pbtxt").write_text(str(config), encoding="utf-8")
