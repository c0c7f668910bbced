import pytest

BACKENDS = ["CpuRef"]


@pytest.fixture(params=BACKENDS)
def backend(request):
    """The id of each backend in turn."""
    return request.param
