import pytest

from minigraph.framework import Graph


@pytest.fixture(autouse=True)
def graph():
    """A fresh default graph."""
    with Graph().as_default() as fresh:
        yield fresh
