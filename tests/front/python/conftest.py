import pytest
from execution import require_device


@pytest.fixture(params=["vulkan", "cpu"])
def device(request):
    require_device(request.param)
    return request.param
