import pytest
from execution import require_device


@pytest.fixture(params=["vulkan", "wgpu", "cpu"])
def device(request):
    """Each device in turn."""
    return require_device(request.param)


@pytest.fixture
def vulkan():
    return require_device("vulkan")
