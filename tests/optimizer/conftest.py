import pytest

from tests.optimizer.checking import Case
from tests.runtime.mock_backend import mock

__all__ = ["mock"]


@pytest.fixture
def net():
    return Case()
