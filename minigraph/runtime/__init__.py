"""Sessions, and all that they keep: variables, compiled steps and workspaces."""

from minigraph.runtime.session import InteractiveSession, Session

__all__ = ["InteractiveSession", "Session"]
