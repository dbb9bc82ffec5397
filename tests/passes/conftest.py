import pytest

from minigraph import testing


@pytest.fixture
def filecheck():
    return testing.filecheck
