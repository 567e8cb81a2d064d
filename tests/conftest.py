from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.benchmark.lab", "tests.benchmark.workbench"]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """The third-party datasets, which are not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party datasets are not on this machine")
    return folder
