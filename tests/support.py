"""What the tests of ops share, which is what users test theirs with."""

from minigraph.testing import assert_close, check_gradients, run, run_fed

__all__ = ["assert_close", "check_gradients", "run", "run_fed"]
