import pytest

BACKENDS = ["CpuRef", "CpuAcc", "GpuAcc"]


@pytest.fixture(params=BACKENDS)
def backend(request):
    """The id of each backend in turn."""
    return request.param
