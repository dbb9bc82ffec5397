"""The ops behind `image`."""

from minigraph.ops.image import codecs as codecs
from minigraph.ops.image import resizing as resizing
from minigraph.ops.image import suppression as suppression
from minigraph.ops.image.patches import extract_image_patches, extract_volume_patches

__all__ = ["extract_image_patches", "extract_volume_patches"]
