import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from gpuboruta.core.device import probe_gpu

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not probe_gpu().works:
        pytest.skip(f"needs a GPU: {probe_gpu().note}")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("GPUBORUTA_DATA"):
        pytest.skip("needs the real data sets: set GPUBORUTA_DATA to their folder")
    return Path(os.environ["GPUBORUTA_DATA"])


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def engine(request):
    return request.param
