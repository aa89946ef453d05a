import pytest

from .wired import Wired


@pytest.fixture
def g(server):
    return Wired(server)
