"""Kernel descriptions, and their translation to native code. Internal to minigraph."""

import time

IMPORTED_AT = time.time_ns()
