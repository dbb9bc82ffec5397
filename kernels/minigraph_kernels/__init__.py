"""Kernel descriptions, and their translation to native code. Internal to minigraph."""
