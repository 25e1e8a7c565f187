import pytest

from tests.web.support import serving


@pytest.fixture(scope="session")
def model(trained_run):
    return trained_run.folder


@pytest.fixture(scope="module")
def api(model, tmp_path_factory):
    """A server for tests that leave its workspace alone."""
    with serving(model, tmp_path_factory.mktemp("workspace")) as client:
        yield client


@pytest.fixture
def desk(model, tmp_path):
    """A server with an empty workspace."""
    with serving(model, tmp_path / "workspace") as client:
        yield client
