from tests.runtime.mock_backend import mock

__all__ = ["mock"]
