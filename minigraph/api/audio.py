"""`tf.audio`: WAV files."""

from minigraph.formats.ops.audio_ops import decode_wav, encode_wav

__all__ = ["decode_wav", "encode_wav"]
